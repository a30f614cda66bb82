// Sockets, pipes, signals and file watchers. epoll reports an event for as long as it lasts, so
// hiding one only postpones it.
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "engine.h"

// Node makes a handle before it has a descriptor or a process.
void lt_sources_add(lt_engine *engine, napi_value handle, lt_source_kind kind, uint32_t site) {
  lt_unopened unopened = {kind, site, nullptr};
  if (kind == LT_SOURCE_SIGNAL)
    engine->sources.signals.site = site;
  else if (kind == LT_SOURCE_WATCHER)
    engine->sources.changes.site = site;
  else if (napi_create_reference(engine->env, handle, 0, &unopened.handle) == napi_ok)
    *LT_APPEND(engine->sources.unopened) = unopened;
}

static ino_t inode_of(int fd) {
  struct stat file;
  return fstat(fd, &file) == 0 ? file.st_ino : 0;
}

// Returns false if it may still be opened.
static bool look_up(lt_engine *engine, const lt_unopened *unopened) {
  lt_sources *sources = &engine->sources;
  bool is_child = unopened->kind == LT_SOURCE_CHILD;
  napi_value handle, value;
  int32_t number;
  if (napi_get_reference_value(engine->env, unopened->handle, &handle) != napi_ok ||
      handle == nullptr ||
      napi_get_named_property(engine->env, handle, is_child ? "pid" : "fd", &value) != napi_ok ||
      napi_get_value_int32(engine->env, value, &number) != napi_ok)
    return true;
  if (number < 0) return number != UV_EBADF;
  if (is_child) {
    *LT_APPEND(sources->children) = (lt_child){unopened->site, number};
  } else {
    LT_EXTEND(sources->by_fd, (size_t)number + 1);
    sources->by_fd.at[number] =
        (lt_source){.kind = unopened->kind, .site = unopened->site, .inode = inode_of(number)};
  }
  return true;
}

void lt_sources_look_up(lt_engine *engine) {
  lt_sources *sources = &engine->sources;
  napi_handle_scope scope;
  if (sources->unopened.count == 0 || napi_open_handle_scope(engine->env, &scope) != napi_ok)
    return;
  for (size_t i = sources->unopened.count; i-- > 0;) {
    if (!look_up(engine, &sources->unopened.at[i])) continue;
    napi_delete_reference(engine->env, sources->unopened.at[i].handle);
    LT_REMOVE(sources->unopened, i);
  }
  napi_close_handle_scope(engine->env, scope);
}

// libuv hears of a child's exit as a signal.
static lt_item name_signal(lt_engine *engine) {
  lt_sources *sources = &engine->sources;
  for (size_t i = sources->children.count; i-- > 0;) {
    lt_child child = sources->children.at[i];
    siginfo_t exit = {};
    if (waitid(P_PID, (id_t)child.pid, &exit, WEXITED | WNOHANG | WNOWAIT) != 0)
      LT_REMOVE(sources->children, i);
    else if (exit.si_pid != 0)
      return lt_log_item(engine, "exit", child.site, 0);
  }
  return lt_log_item(engine, "signal", sources->signals.site, 0);
}

static const char *name_event(const uv_loop_t *loop, const lt_source *source,
                              const struct epoll_event *event) {
  int fd = event->data.fd, unread = 0;
  if (fd == loop->inotify_fd) return "change";
  if (source->kind == LT_SOURCE_SERVER) return "connection";
  if (source->kind == LT_SOURCE_UDP) return "datagram";
  if (LT_CONTAINER(loop->watchers[fd], uv_stream_t, io_watcher)->connect_req) return "connect";
  if (event->events == EPOLLOUT) return "drain";
  return ioctl(fd, FIONREAD, &unread) == 0 && unread > 0 ? "data" : "end";
}

static bool is_held(const lt_engine *engine, const lt_source *source) {
  return source->held != 0 && source->until > engine->clock.now;
}

static lt_source *source_of(lt_engine *engine, int fd) {
  lt_sources *sources = &engine->sources;
  const uv_loop_t *loop = engine->loop;
  if (fd == loop->signal_pipefd[0]) return &sources->signals;
  if (fd == loop->inotify_fd) return &sources->changes;
  if ((size_t)fd >= sources->by_fd.count || (unsigned)fd >= loop->nwatchers || !loop->watchers[fd])
    return nullptr;
  lt_source *source = &sources->by_fd.at[fd];
  if (is_held(engine, source)) return source;
  return source->site != 0 && source->inode == inode_of(fd) ? source : nullptr;
}

lt_ns lt_sources_release(lt_engine *engine, const struct epoll_event *event, lt_item *item) {
  lt_source *source = source_of(engine, event->data.fd);
  *item = 0;
  if (source == nullptr) return 0;
  if (source->held == 0) {
    source->held =
        source == &engine->sources.signals
            ? name_signal(engine)
            : lt_log_item(engine, name_event(engine->loop, source, event), source->site, 0);
    source->until = lt_plan_take(engine, source->held, LT_ARRIVE);
    source->until += engine->clock.now;
  }
  if (source->until > engine->clock.now) return source->until;
  *item = source->held;
  source->held = 0;
  return 0;
}

// The HTTP agent peeks at a socket before it uses it again.
static ssize_t on_recv(int fd, void *buffer, size_t size, int flags) {
  lt_engine *engine = flags & MSG_PEEK ? lt_this_engine : nullptr;
  const lt_source *source = engine ? source_of(engine, fd) : nullptr;
  if (source == nullptr || !is_held(engine, source)) return recv(fd, buffer, size, flags);
  errno = EAGAIN;
  return -1;
}

void lt_sources_intercept() {
  lt_redirect_import(napi_get_version, "recv", (void (*)())on_recv);
}

void lt_sources_free(lt_engine *engine) {
  lt_sources *sources = &engine->sources;
  for (size_t i = 0; i < sources->unopened.count; i++)
    napi_delete_reference(engine->env, sources->unopened.at[i].handle);
  free(sources->unopened.at);
  free(sources->by_fd.at);
  free(sources->children.at);
}
