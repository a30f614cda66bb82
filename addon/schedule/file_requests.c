// What a request to the file system is.
#include <sys/stat.h>

#include "pool_queue.h"

static const char *const NAMES[] = {
    [UV_FS_OPEN] = "fs.open",           [UV_FS_CLOSE] = "fs.close",
    [UV_FS_READ] = "fs.read",           [UV_FS_WRITE] = "fs.write",
    [UV_FS_SENDFILE] = "fs.sendfile",   [UV_FS_STAT] = "fs.stat",
    [UV_FS_LSTAT] = "fs.lstat",         [UV_FS_FSTAT] = "fs.fstat",
    [UV_FS_FTRUNCATE] = "fs.ftruncate", [UV_FS_UTIME] = "fs.utimes",
    [UV_FS_FUTIME] = "fs.futimes",      [UV_FS_ACCESS] = "fs.access",
    [UV_FS_CHMOD] = "fs.chmod",         [UV_FS_FCHMOD] = "fs.fchmod",
    [UV_FS_FSYNC] = "fs.fsync",         [UV_FS_FDATASYNC] = "fs.fdatasync",
    [UV_FS_UNLINK] = "fs.unlink",       [UV_FS_RMDIR] = "fs.rmdir",
    [UV_FS_MKDIR] = "fs.mkdir",         [UV_FS_MKDTEMP] = "fs.mkdtemp",
    [UV_FS_RENAME] = "fs.rename",       [UV_FS_SCANDIR] = "fs.readdir",
    [UV_FS_LINK] = "fs.link",           [UV_FS_SYMLINK] = "fs.symlink",
    [UV_FS_READLINK] = "fs.readlink",   [UV_FS_CHOWN] = "fs.chown",
    [UV_FS_FCHOWN] = "fs.fchown",       [UV_FS_REALPATH] = "fs.realpath",
    [UV_FS_COPYFILE] = "fs.copyFile",   [UV_FS_LCHOWN] = "fs.lchown",
    [UV_FS_OPENDIR] = "fs.opendir",     [UV_FS_READDIR] = "dir.read",
    [UV_FS_CLOSEDIR] = "dir.close",     [UV_FS_STATFS] = "fs.statfs",
    [UV_FS_MKSTEMP] = "fs.mkstemp",     [UV_FS_LUTIME] = "fs.lutimes",
};

const char *lt_file_request_name(const struct uv__work *work) {
  size_t type = (size_t)LT_CONTAINER(work, uv_fs_t, work_req)->fs_type;
  return type < sizeof NAMES / sizeof *NAMES && NAMES[type] ? NAMES[type] : "fs";
}

static bool is_special(int status, const struct stat *file) {
  return status == 0 && !S_ISREG(file->st_mode) && !S_ISDIR(file->st_mode);
}

bool lt_file_request_may_block(const struct uv__work *work) {
  const uv_fs_t *request = LT_CONTAINER(work, uv_fs_t, work_req);
  struct stat file;
  switch (request->fs_type) {
  case UV_FS_OPEN:
    return is_special(stat(request->path, &file), &file);
  case UV_FS_READ:
  case UV_FS_WRITE:
    return is_special(fstat(request->file, &file), &file);
  case UV_FS_SENDFILE:
  case UV_FS_COPYFILE:
    return true;
  default:
    return false;
  }
}
