// musl's answer on a file system that cannot reserve space. glibc writes every block instead.
#include <errno.h>

int posix_fallocate(int, long, long) {
  return EOPNOTSUPP;
}

int posix_fallocate64(int fd, long offset, long length) {
  return posix_fallocate(fd, offset, length);
}
