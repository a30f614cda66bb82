#include "ended.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

// Stores to a mapped file do not keep its modification time up to date.
static double last_seen(const lt_header *header) {
  static const char key[] = "\"timeOrigin\":";
  const char *origin = strstr(header->about, key);
  if (origin == nullptr) return 0;
  int64_t age = (int64_t)(LT_LOAD(header->last_seen) - header->time_origin);
  return (double)strtoull(origin + sizeof key - 1, nullptr, 10) + (double)age / 1e6;
}

bool lt_end_of_ring_file(const char *path, lt_end *end) {
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  if (fd == -1) return false;
  lt_header header = {};
  struct stat status;
  // One byte short, so that `about` ends in a zero.
  bool is_read = flock(fd, LOCK_SH | LOCK_NB) == 0 && fstat(fd, &status) == 0 &&
                 read(fd, &header, offsetof(lt_header, stalls) - 1) > 0;
  close(fd);
  if (!is_read || memcmp(header.magic, LT_MAGIC, sizeof header.magic) != 0 ||
      header.version != LT_FORMAT_VERSION || header.is_copy)
    return false;

  double modified = (double)status.st_mtim.tv_sec * 1e3 + (double)status.st_mtim.tv_nsec / 1e6;
  double seen = last_seen(&header);
  *end = (lt_end){seen > modified ? seen : modified, LT_LOAD(header.end_checksum) == 0};
  return true;
}

void lt_note_signal_in_ring_file(const char *path, uint8_t signal) {
  int fd = open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  if (fd == -1) return;
  lt_header header = {};
  lt_board board;
  // A board that was closed has its ending, and a checksum.
  if (read(fd, &header, offsetof(lt_header, about)) > 0 && header.has_board &&
      pread(fd, &board, sizeof board, (off_t)lt_board_offset(&header)) == sizeof board &&
      LT_LOAD(board.checksum) == 0)
    (void)!pwrite(fd, &signal, sizeof signal,
                  (off_t)(lt_board_offset(&header) + offsetof(lt_board, ending.signal)));
  close(fd);
}
