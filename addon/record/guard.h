// Keeps a mapped file from ending the process. A store raises SIGBUS if the file has been cut short
// or the disk has no room for the page. The guard then puts blank memory in the file's place.
#ifndef LT_GUARD_H
#define LT_GUARD_H

#include <stddef.h>

typedef struct lt_guard lt_guard;

// Returns nullptr if memory runs out.
lt_guard *lt_guard_start(void *bytes, size_t size, const char *path);
// Call it before unmapping.
void lt_guard_stop(lt_guard *guard);

// Takes SIGBUS back from a handler that was installed since, which still gets all other faults.
void lt_guard_renew();

// Gives up the file as a fault would, and says so once.
void lt_guard_trip(lt_guard *guard);
bool lt_guard_has_tripped(const lt_guard *guard);

#endif
