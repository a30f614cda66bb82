// Reads a trace file, which another process may be writing at this moment.
#ifndef LT_FILE_H
#define LT_FILE_H

#include <stddef.h>
#include <stdint.h>

// Fills `image`, which must be zeroed. What the file does not have stays zero. Returns 0 or an
// errno value.
int lt_file_read(int fd, uint8_t *image, size_t size);

#endif
