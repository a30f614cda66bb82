// Tells which request or job each callback and task belongs to. A promise reaction goes with the
// code that subscribed, and other work with the code that queued it, as an async context does.
#ifndef LT_JOBS_H
#define LT_JOBS_H

#include "event.h"

// Doubles, since they cross into JavaScript. Times are milliseconds.
// clang-format off
#define LT_JOB_FIELDS(X) \
  X(firstId) X(start) X(end) /* of the last thing of the user's in it */ \
  X(isRequest) X(answeredAt) X(isCut) /* its start is not in the trace */ \
  X(text) X(textLength) X(status) X(fn) /* the first function of the user's that it ran */ \
  X(isScript) X(isAbandoned) /* at answeredAt, its connection closed */
// clang-format on

#define LT_JOB_FIELD(name) double name;
typedef struct {
  LT_JOB_FIELDS(LT_JOB_FIELD)
} lt_job_record;

typedef struct {
  lt_job_record *jobs; // job 1 is the first
  size_t job_count, job_capacity;
  lt_stretch *stretches;
  size_t stretch_count, stretch_capacity;
  bool failed; // memory ran out
} lt_jobs;

void lt_jobs_find(lt_jobs *found, const lt_trace *trace);
void lt_jobs_free(lt_jobs *found);

// The keys of the phases and drains around the steps of a job, sorted, for `lt_trace.around`. The
// caller frees them.
bool lt_jobs_spans_around(const lt_trace *trace, uint32_t job, uint64_t **keys, size_t *count);

#endif
