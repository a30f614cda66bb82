// Viewers work out nesting, and the two ends of an arrow, from times alone, while many boundaries
// share one tick of the trace's clock. So each boundary is put at least NUDGE after the last one.
#include "perfetto.h"

#include <stdlib.h>

#include "decode.h"
#include "rows.h"
#include "starts.h"

enum {
  NUDGE = 4, // nanoseconds: more than a reader's rounding, far less than a tick
  THREAD_ROOM = 96,
};

// A site as JSON text: its name, and then its place.
typedef struct {
  size_t name_length, place_length;
  char text[];
} site_text;

typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  const lt_perfetto_options *options;
  bool failed;
  uint64_t first_time, last_time; // of the trace, for progress
  uint64_t now;                   // the last boundary, on the output's clock
  uint64_t opened[LT_MAX_DEPTH + 2];
  uint64_t flows;
  lt_starts starts;
  site_text *sites[LT_MAX_SITES];
  char thread[THREAD_ROOM]; // how every event begins
  size_t thread_length;
  lt_output output;
} exporter;

#define PUT_MILLISECONDS(key, ns) (out = lt_json_thousandths(LT_PUT(",\"" key "\":"), (ns) / 1000))

static uint64_t output_time(const exporter *e, uint64_t time) {
  uint64_t origin = e->trace->header->time_origin;
  return (time > origin ? time - origin : 0) + e->options->offset;
}

static uint64_t next_boundary(exporter *e, uint64_t time) {
  time = output_time(e, time);
  return e->now = time > e->now + NUDGE ? time : e->now + NUDGE;
}

static const site_text *text_of_site(exporter *e, uint16_t id) {
  static const site_text unknown = {};
  if (e->sites[id] != nullptr) return e->sites[id];
  if (e->trace->sites[id] == nullptr) return &unknown;

  lt_site site = lt_trace_site(e->trace, id);
  size_t skipped = e->options->folder_length;
  if (skipped >= site.file_length || memcmp(site.file, e->options->folder, skipped) != 0)
    skipped = 0;
  char text[LT_EVENT_ROOM];
  char *place = lt_json_text(text, site.name, site.name_length);
  char *out = lt_json_text(place, site.file + skipped, site.file_length - skipped);
  if (site.file_length > 0) {
    out = lt_json_integer(LT_PUT(":"), site.line);
    out = lt_json_integer(LT_PUT(":"), site.column);
  }
  site_text *copy = e->sites[id] = malloc(sizeof *copy + (size_t)(out - text));
  if (copy == nullptr) {
    e->failed = e->sink.is_done = true;
    return &unknown;
  }
  copy->name_length = (size_t)(place - text);
  copy->place_length = (size_t)(out - place);
  memcpy(copy->text, text, (size_t)(out - text));
  return copy;
}

static char *put_place(char *out, const char *key, const site_text *site) {
  if (site->place_length == 0) return out;
  out = lt_json_raw(lt_json_word(out, key), site->text + site->name_length, site->place_length);
  return LT_PUT("\"");
}

static char *put_name(exporter *e, char *out, const lt_event *event) {
  if (event->type == LT_TYPE_PHASE) return lt_json_word(out, lt_phase_names[event->phase]);
  if (event->type == LT_TYPE_GC)
    return lt_json_word(out, event->is_major ? "major GC" : "minor GC");
  if (event->type == LT_TYPE_MARK) return lt_json_label(out, event);
  if (!lt_event_runs_code(event)) return lt_json_word(out, lt_type_names[event->type]);
  const site_text *function = text_of_site(e, event->work.function);
  if (function->name_length > 0) return lt_json_raw(out, function->text, function->name_length);
  return lt_json_word(out, event->work.kind ? lt_kind_names[event->work.kind]
                                            : lt_type_names[event->type]);
}

static char *put_work(exporter *e, char *out, const lt_event *event) {
  const lt_work *work = &event->work;
  if (work->kind != LT_KIND_UNKNOWN) out = lt_json_kind(out, work->kind);
  if (e->trace->detail == LT_DETAIL_DRAINS) return out;
  LT_PUT_INTEGER("id", event->id);
  if (event->count > 1) LT_PUT_INTEGER("count", event->count);
  if (work->cause != 0) LT_PUT_INTEGER("cause", work->cause);
  if (work->queued_at != 0 && work->queued_at <= event->start)
    PUT_MILLISECONDS("wait", event->start - work->queued_at);
  if (lt_kind_is(work->kind, LT_IS_TIMER)) LT_PUT_INTEGER("delay", work->delay);
  if (event->flags & LT_FLAG_INTERNAL) LT_PUT(",\"internal\":true");
  return put_place(out, ",\"location\":\"", text_of_site(e, work->function));
}

static char *put_arguments(exporter *e, char *out, const lt_event *event) {
  out = lt_json_word(LT_PUT("\",\"args\":{\"type\":\""), lt_type_names[event->type]);
  LT_PUT("\"");
  if (event->type == LT_TYPE_PHASE) {
    LT_PUT_INTEGER("iteration", event->iteration);
    if (event->phase == LT_PHASE_POLL && !(event->flags & (LT_FLAG_OPEN | LT_FLAG_END_LOST)))
      PUT_MILLISECONDS("slept", event->slept);
  } else if (lt_event_runs_code(event)) {
    out = put_work(e, out, event);
  } else if (lt_event_is_drain(event) || event->type == LT_TYPE_DROPPED) {
    LT_PUT_INTEGER("count", event->count);
  }
  if (event->work.site != 0)
    out = put_place(out, ",\"queuedAt\":\"", text_of_site(e, event->work.site));
  if (event->flags & LT_FLAG_OPEN) LT_PUT(",\"open\":true");
  out = lt_json_flags(out, event);
  return LT_PUT("}}");
}

static char *begin_event(const exporter *e, uint64_t time) {
  return lt_json_thousandths(lt_json_raw(e->output.end, e->thread, e->thread_length), time);
}

static double progress_at(const exporter *e, uint64_t time) {
  if (time >= e->last_time) return 1;
  if (time <= e->first_time) return 0;
  return (double)(time - e->first_time) / (double)(e->last_time - e->first_time);
}

static void end_event(exporter *e, char *out, const lt_event *event) {
  e->output.end = put_arguments(e, put_name(e, LT_PUT(",\"name\":\""), event), event);
  if (!lt_output_is_full(&e->output)) return;
  lt_output_flush(&e->output, progress_at(e, event->end));
  e->sink.is_done |= e->output.is_stopped;
}

static void write_slice(exporter *e, const lt_event *event, uint64_t start) {
  char *out = begin_event(e, start);
  out = lt_json_thousandths(LT_PUT(",\"ph\":\"X\",\"dur\":"), next_boundary(e, event->end) - start);
  end_event(e, out, event);
}

// DevTools ties an arrow to the slices that begin at its two times. Slices are written when they
// end, so for a cause that has not, the arrow starts a little inside, where order cannot matter.
static void write_flow(exporter *e, const lt_event *event) {
  uint64_t from = event->work.cause ? lt_starts_find(&e->starts, event->work.cause) : 0;
  uint64_t to = e->opened[event->depth];
  if (from == 0 || from >= to) return;
  for (unsigned depth = 0; depth < event->depth; depth++)
    if (e->opened[depth] == from) from += NUDGE / 2;
  uint64_t id = (uint64_t)e->options->track << 32 | ++e->flows;
  char *out = begin_event(e, from);
  out = lt_json_integer(LT_PUT(",\"ph\":\"s\",\"name\":\"queued\",\"id\":"), id);
  e->output.end = LT_PUT("}");
  out = begin_event(e, to);
  out = lt_json_integer(LT_PUT(",\"ph\":\"f\",\"bp\":\"e\",\"name\":\"queued\",\"id\":"), id);
  e->output.end = LT_PUT("}");
}

static void on_open(lt_sink *sink, lt_event *event) {
  exporter *e = (exporter *)sink;
  e->opened[event->depth] = next_boundary(e, event->start);
  if (lt_event_runs_code(event) && e->trace->detail != LT_DETAIL_DRAINS)
    lt_starts_add(&e->starts, event->id, e->now);
}

static void on_close(lt_sink *sink, lt_event *event) {
  exporter *e = (exporter *)sink;
  write_slice(e, event, e->opened[event->depth]);
  if (!lt_event_runs_code(event)) return;
  lt_starts_extend(&e->starts, event->id + event->count);
  write_flow(e, event);
}

static void on_point(lt_sink *sink, lt_event *event) {
  exporter *e = (exporter *)sink;
  if (event->type == LT_TYPE_MARK || event->type == LT_TYPE_DROPPED) {
    // A loss is no boundary: the spans that come after it may have begun before it ended.
    char *out = begin_event(e, event->type == LT_TYPE_MARK ? next_boundary(e, event->end)
                                                           : output_time(e, event->end) + 1);
    end_event(e, LT_PUT(",\"ph\":\"i\",\"s\":\"t\""), event);
  } else if (event->type == LT_TYPE_GC || lt_event_is_drain(event)) {
    write_slice(e, event, next_boundary(e, event->start));
  }
}

bool lt_perfetto(const lt_trace *trace, const lt_perfetto_options *options) {
  exporter *e = calloc(1, sizeof *e);
  if (e == nullptr) return false;
  e->sink = (lt_sink){.open = on_open, .close = on_close, .point = on_point};
  e->trace = trace;
  e->options = options;
  lt_output_init(&e->output, options->write, options->context);
  lt_trace_extent(trace, &e->first_time, &e->last_time);
  char *out = e->thread;
  LT_PUT(",\n{\"cat\":\"looptrace\"");
  LT_PUT_INTEGER("pid", options->pid);
  LT_PUT_INTEGER("tid", options->track);
  e->thread_length = (size_t)(LT_PUT(",\"ts\":") - e->thread);

  lt_decode(trace, &e->sink);
  lt_output_flush(&e->output, 1);

  bool had_memory = !e->failed && !e->starts.steps.failed;
  for (size_t id = 0; id < LT_MAX_SITES; id++) free(e->sites[id]);
  lt_starts_free(&e->starts);
  free(e);
  return had_memory;
}
