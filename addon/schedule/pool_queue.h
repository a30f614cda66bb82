// Takes work off the queue of libuv's thread pool at the moment that it is submitted.
#ifndef LT_POOL_QUEUE_H
#define LT_POOL_QUEUE_H

#include "engine.h"

// libuv counts name lookups as slow, and gives them half of its threads at most.
typedef enum { LT_WORK_FILE, LT_WORK_SLOW, LT_WORK_CPU } lt_work_sort;

// pool.c
void lt_pool_submit(lt_engine *engine, struct uv__work *work, lt_work_sort sort);

// file_requests.c
const char *lt_file_request_name(const struct uv__work *work);
// Whether it could wait for somebody else, as a read of a pipe does.
bool lt_file_request_may_block(const struct uv__work *work);

#endif
