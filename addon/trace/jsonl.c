#include "jsonl.h"

#include <stdlib.h>

#include "decode.h"

// Parents come first but are complete last, so the events of one chunk are gathered beforehand.
typedef struct {
  lt_sink sink;
  lt_event *events;
  size_t count, capacity;
  bool failed;
} gatherer;

static void gather(lt_sink *sink, lt_event *event) {
  gatherer *g = (gatherer *)sink;
  if (event->type > LT_TYPE_MARK) return;
  g->failed |= !lt_grow(&g->events, &g->capacity, g->count, sizeof *event);
  event->cookie = g->count;
  if (!g->failed) g->events[g->count++] = *event;
}

static void complete(lt_sink *sink, lt_event *event) {
  gatherer *g = (gatherer *)sink;
  if (!g->failed) g->events[event->cookie] = *event;
}

// Milliseconds, with no more digits than JavaScript prints.
static char *put_time(char *out, uint64_t nanoseconds) {
  if (nanoseconds >> 63) {
    *out++ = '-';
    nanoseconds = -nanoseconds;
  }
  out = lt_json_integer(out, nanoseconds / LT_MILLISECOND);
  if (nanoseconds % LT_MILLISECOND == 0) return out;
  char *point = out;
  out = lt_json_integer(out, LT_MILLISECOND + nanoseconds % LT_MILLISECOND);
  *point = '.';
  while (out[-1] == '0') out--;
  return out;
}

static char *put_location(char *out, const char *key, const lt_site *site) {
  if (site->file_length == 0) return out;
  out = lt_json_word(out, key);
  out = lt_json_text(LT_PUT("{\"file\":\""), site->file, site->file_length);
  LT_PUT("\"");
  LT_PUT_INTEGER("line", site->line);
  LT_PUT_INTEGER("column", site->column);
  return LT_PUT("}");
}

static char *put_name(char *out, const lt_event *event, const lt_site *function) {
  if (event->type == LT_TYPE_PHASE) return lt_json_word(out, lt_phase_names[event->phase]);
  if (event->type == LT_TYPE_GC) return lt_json_word(out, event->is_major ? "major" : "minor");
  if (lt_event_is_drain(event)) return lt_json_word(out, lt_type_names[event->type]);
  if (event->type == LT_TYPE_MARK) return lt_json_label(out, event);
  return lt_json_text(out, function->name, function->name_length);
}

static char *put_work(char *out, const lt_event *event, const lt_site *function,
                      const lt_site *site) {
  const lt_work *work = &event->work;
  LT_PUT_INTEGER("id", event->id);
  out = lt_json_kind(out, work->kind);
  if (event->type == LT_TYPE_TASK) LT_PUT_INTEGER("count", event->count);
  out = put_location(out, ",\"location\":", function);
  out = put_location(out, ",\"queuedAt\":", site);
  if (work->cause) LT_PUT_INTEGER("cause", work->cause);
  if (work->subscriber) LT_PUT_INTEGER("subscriber", work->subscriber);
  if (work->settler) LT_PUT_INTEGER("settler", work->settler);
  if (work->queued_at) out = put_time(LT_PUT(",\"wait\":"), event->start - work->queued_at);
  if (lt_kind_is(work->kind, LT_IS_TIMER)) {
    uint64_t due = work->queued_at + (uint64_t)work->delay * LT_MILLISECOND;
    LT_PUT_INTEGER("delay", work->delay);
    if (work->queued_at)
      out = put_time(LT_PUT(",\"late\":"), event->start > due ? event->start - due : 0);
  }
  return event->flags & LT_FLAG_INTERNAL ? LT_PUT(",\"internal\":true") : out;
}

// All but the closing brace.
static char *put_event(char *out, const lt_trace *trace, const lt_event *event) {
  bool has_work = lt_event_runs_code(event) && trace->detail != LT_DETAIL_DRAINS;
  bool has_ended = !(event->flags & LT_FLAG_OPEN);
  lt_site function = lt_trace_site(trace, has_work ? event->work.function : 0);
  lt_site site = lt_trace_site(trace, event->work.site);
  uint64_t origin = trace->header->time_origin;

  out = lt_json_word(LT_PUT("{\"type\":\""), lt_type_names[event->type]);
  out = put_name(LT_PUT("\",\"name\":\""), event, &function);
  LT_PUT("\"");
  LT_PUT_INTEGER("depth", event->depth);
  out = put_time(LT_PUT(",\"start\":"), event->start - origin);
  LT_PUT(",\"end\":");
  out = has_ended ? put_time(out, event->end - origin) : lt_json_word(out, "null");
  LT_PUT_INTEGER("iteration", event->iteration);

  if (lt_event_is_drain(event))
    LT_PUT_INTEGER("count", event->count);
  else if (event->type == LT_TYPE_PHASE && event->phase == LT_PHASE_POLL && has_ended)
    out = put_time(LT_PUT(",\"slept\":"), event->slept);
  else if (event->type == LT_TYPE_MARK)
    out = put_location(out, ",\"queuedAt\":", &site);
  else if (event->type == LT_TYPE_GC && event->heap_size != 0)
    LT_PUT_INTEGER("heap", event->heap_size);
  else if (has_work)
    out = put_work(out, event, &function, &site);
  else if (event->work.kind != LT_KIND_UNKNOWN)
    out = lt_json_kind(out, event->work.kind);
  return lt_json_flags(out, event);
}

bool lt_jsonl(const lt_trace *trace, const char *extra, size_t extra_length, lt_write_fn *write,
              void *context) {
  lt_output *output = malloc(sizeof *output);
  if (output == nullptr) return false;
  lt_output_init(output, write, context);
  if (extra_length > LT_MAX_JSONL_EXTRA) extra_length = LT_MAX_JSONL_EXTRA;
  gatherer g = {.sink = {.open = gather, .close = complete, .point = gather}};
  uint32_t chunks = trace->chunk_count - trace->first_chunk;

  for (uint32_t done = 0; done < chunks && !g.failed && !output->is_stopped; done++) {
    g.count = 0;
    lt_decode_chunk(trace, trace->first_chunk + done, &g.sink);
    for (size_t i = 0; i < g.count && !g.failed; i++) {
      char *out = put_event(output->end, trace, &g.events[i]);
      if (extra_length > 0) out = lt_json_raw(out, extra, extra_length);
      output->end = LT_PUT("}\n");
      if (lt_output_is_full(output)) lt_output_flush(output, (double)done / chunks);
    }
  }
  lt_output_flush(output, 1);
  free(g.events);
  free(output);
  return !g.failed;
}
