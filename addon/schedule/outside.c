// Time may be skipped only while the thread talks to nobody but itself.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine.h"

enum { PORT_WORDS = 65536 / 64 };

typedef struct {
  lt_engine *engine;
  bool has_outside;
  uint64_t own_ports[PORT_WORDS], peer_ports[PORT_WORDS];
} survey;

typedef union {
  struct sockaddr any;
  struct sockaddr_in four;
  struct sockaddr_in6 six;
} address;

static void add_port(uint64_t *ports, uint16_t port) {
  ports[port / 64] |= UINT64_C(1) << (port % 64);
}

static bool have_one_host(const address *a, const address *b) {
  return a->any.sa_family == AF_INET ? a->four.sin_addr.s_addr == b->four.sin_addr.s_addr
                                     : IN6_ARE_ADDR_EQUAL(&a->six.sin6_addr, &b->six.sin6_addr);
}

// The port lies at the same place in both families. Returns whether the peer may be another host.
static bool read_ports(const uv_tcp_t *tcp, lt_source *source) {
  address own = {}, peer = {};
  if (uv_tcp_getsockname(tcp, &own.any, &(int){sizeof own}) != 0) return false;
  source->own_port = own.four.sin_port;
  if (uv_tcp_getpeername(tcp, &peer.any, &(int){sizeof peer}) != 0)
    return tcp->connect_req != nullptr;
  if (!have_one_host(&own, &peer)) return true;
  source->peer_port = peer.four.sin_port;
  return false;
}

static void survey_tcp(survey *s, const uv_tcp_t *tcp) {
  lt_sources *sources = &s->engine->sources;
  lt_source unnamed = {}, *source = &unnamed;
  uv_os_fd_t fd;
  if (uv_fileno((const uv_handle_t *)tcp, &fd) != 0) return;
  // While a handle has not been looked up, its descriptor's record may be an earlier one's.
  if ((size_t)fd < sources->by_fd.count && sources->unopened.count == 0)
    source = &sources->by_fd.at[fd];
  if (source->peer_port == 0) s->has_outside |= read_ports(tcp, source);
  add_port(s->own_ports, source->own_port);
  if (source->peer_port != 0) add_port(s->peer_ports, source->peer_port);
}

// A test runner keeps a channel open to each of its processes.
static bool leads_outside(const uv_handle_t *pipe) {
  uv_os_fd_t fd;
  struct ucred peer;
  if (uv_fileno(pipe, &fd) != 0) return false;
  if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0) return true;
  return peer.pid != getpid() && peer.pid != getppid();
}

static void survey_handle(uv_handle_t *handle, void *data) {
  survey *s = data;
  if (s->has_outside || uv_is_closing(handle) || handle == (uv_handle_t *)&s->engine->poll.usher)
    return;
  switch (handle->type) {
  case UV_TCP:
    survey_tcp(s, (uv_tcp_t *)handle);
    break;
  case UV_NAMED_PIPE:
    s->has_outside = uv_is_active(handle) && leads_outside(handle);
    break;
  case UV_ASYNC:
    // Workers, ports and addons' threads. Node's own are not referenced.
    s->has_outside = uv_has_ref(handle);
    break;
  case UV_PROCESS:
  case UV_UDP:
  case UV_TTY:
  case UV_POLL:
    s->has_outside = uv_is_active(handle);
    break;
  default:
    break;
  }
}

bool lt_awaits_outside(lt_engine *engine) {
  survey s = {.engine = engine, .has_outside = lt_pool_is_running(&engine->pool)};
  uv_walk(engine->loop, survey_handle, &s);
  for (int i = 0; i < PORT_WORDS; i++) s.has_outside |= (s.peer_ports[i] & ~s.own_ports[i]) != 0;
  return s.has_outside;
}
