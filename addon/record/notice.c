#include "notice.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *_Atomic redirection;

void lt_notice_redirect(const char *path) {
  char *none = nullptr, *copy = strdup(path);
  if (!atomic_compare_exchange_strong(&redirection, &none, copy)) free(copy);
}

// One write, so that the notices of several threads do not mix. Waiting for a pipe that nobody
// reads would keep the process from exiting.
static bool write_if_room(int fd, const char *text) {
  return poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) != 0 &&
         write(fd, text, strlen(text)) > 0;
}

bool lt_notice_print(const char *text) {
  const char *path = atomic_load(&redirection);
  if (path == nullptr) return write_if_room(STDERR_FILENO, text);
  int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  if (fd == -1) return false;
  bool is_written = write_if_room(fd, text);
  close(fd);
  return is_written;
}

void lt_notice_disarm(char *text, int length) {
  for (int i = 0; i < length; i++) {
    bool is_c1 = text[i] == '\xc2' && (unsigned char)text[i + 1] < 0xa0;
    if (is_c1) text[i + 1] = '?';
    if (is_c1 || (unsigned char)text[i] < ' ' || text[i] == '\x7f') text[i] = '?';
  }
}
