#include "jobs.h"

#include <stdlib.h>

#include "../record/work_table.h"
#include "decode.h"
#include "rows.h"

// Chains of several jobs that take turns need a stretch for each step. Past this, they go with one.
enum { MOST_STRETCHES = 1 << 22 };

typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  lt_jobs *found;
  lt_work_table connections; // by a parser's or socket's ticket: `owner` has its latest job
  uint64_t requested;        // the step that has begun a request,
  uint32_t request;          // and that request
  uint64_t last_id;
  uint64_t adopted, adopter; // a step that goes on with the job of an earlier step
  uint64_t marked;           // the latest step that made a mark,
  uint16_t mark_site;        // and where
} finder;

static uint32_t job_of(const finder *f, uint64_t id) {
  return lt_job_in(f->found->stretches, f->found->stretch_count, id);
}

static lt_job_record *record_of(const finder *f, uint32_t job) {
  return job == 0 ? nullptr : &f->found->jobs[job - 1];
}

static uint32_t begin(finder *f, uint64_t id, uint64_t start) {
  lt_jobs *found = f->found;
  if (!lt_grow((void *)&found->jobs, &found->job_capacity, found->job_count, sizeof *found->jobs)) {
    found->failed = true;
    return 0;
  }
  double time = lt_milliseconds(f->trace, start);
  found->jobs[found->job_count] =
      (lt_job_record){.firstId = (double)id, .start = time, .end = time};
  return (uint32_t)++found->job_count;
}

static void assign(finder *f, uint64_t id, uint32_t job) {
  lt_jobs *found = f->found;
  const lt_stretch *last =
      found->stretch_count ? &found->stretches[found->stretch_count - 1] : nullptr;
  if (last != nullptr && (last->job == job || last->first_id >= (double)id)) return;
  if (lt_grow((void *)&found->stretches, &found->stretch_capacity, found->stretch_count,
              sizeof *found->stretches))
    found->stretches[found->stretch_count++] = (lt_stretch){(double)id, job};
  else
    found->failed = true;
}

static bool is_users(const finder *f, uint16_t site) {
  return lt_trace_origin(f->trace, site) == LT_ORIGIN_USER;
}

// Whether the callback goes on with the job that queued it, and does not begin one.
static bool continues(const finder *f, const lt_work *work, const lt_job_record *parent) {
  bool is_being_served = parent->isRequest != 0 && parent->answeredAt == 0;
  if (work->kind == LT_KIND_INTERVAL) return is_being_served;
  // A timer that sets itself again stands for an interval.
  if (lt_kind_is(work->kind, LT_IS_SCHEDULED))
    return !is_users(f, work->function) ||
           (parent->isScript == 0 && (parent->isRequest != 0 || parent->fn != work->function));
  // These serve one response or one stream. Any other handle outlasts whoever opened it.
  if (work->kind == LT_KIND_HTTP || work->kind == LT_KIND_ZLIB) return true;
  return !lt_kind_is(work->kind, LT_IS_HANDLE) || is_being_served;
}

// The job that a note in the step has claimed it for, or 0.
static uint32_t claimant_of(finder *f, const lt_event *event) {
  if (event->id != f->requested || f->request == 0)
    return event->id == f->adopted ? job_of(f, f->adopter) : 0;
  record_of(f, f->request)->start = lt_milliseconds(f->trace, event->start);
  return f->request;
}

static uint32_t job_of_callback(finder *f, const lt_event *event) {
  const lt_work *work = &event->work;
  uint32_t owner = claimant_of(f, event);
  bool is_handle = lt_kind_is(work->kind, LT_IS_HANDLE);
  if (owner != 0) {
    lt_work connection = {.ticket = work->ticket, .owner = owner};
    if (is_handle) f->found->failed |= !lt_work_table_put(&f->connections, &connection);
    return owner;
  }
  const lt_work *connection =
      is_handle ? lt_work_table_find(&f->connections, work->ticket) : nullptr;
  if (connection != nullptr) return connection->owner;

  uint32_t parent = job_of(f, work->cause);
  if (parent != 0 && continues(f, work, record_of(f, parent))) return parent;
  uint32_t job = begin(f, event->id, event->start);
  if (job == 0) return 0;
  record_of(f, job)->isScript = work->kind == LT_KIND_SCRIPT;
  record_of(f, job)->isCut =
      parent == 0 && work->cause != 0 && !lt_kind_is(work->kind, LT_IS_SERVICE);
  return job;
}

static void extend(finder *f, uint32_t job, const lt_event *event) {
  lt_job_record *record = record_of(f, job);
  bool has_mark = f->marked == event->id;
  bool is_own = is_users(f, event->work.function);
  // The user's code may have run under a dependency's.
  bool may_be_own = !(event->flags & LT_FLAG_INTERNAL) && !lt_kind_is(event->work.kind, LT_IS_IO);
  if (record == nullptr || !(has_mark || is_own || may_be_own)) return;
  record->end = lt_milliseconds(f->trace, event->end);
  if (record->fn == 0 && is_own) record->fn = event->work.function;
  if (record->fn == 0 && has_mark && is_users(f, f->mark_site)) record->fn = f->mark_site;
}

static void assign_tasks(finder *f, const lt_event *event) {
  const lt_work *work = &event->work;
  bool is_reaction = lt_kind_is(work->kind, LT_IS_REACTION);
  uint64_t parent = is_reaction ? work->subscriber : work->cause;
  bool advances = event->pattern & (is_reaction ? LT_SUBSCRIBER_ADVANCES : LT_CAUSE_ADVANCES);
  uint32_t previous = 0;
  const lt_jobs *found = f->found;
  for (uint64_t i = 0; i < event->count && !found->failed;) {
    uint32_t job = parent < event->id ? job_of(f, parent ? parent + i : 0) : 0;
    if (job == 0 && previous != 0 && record_of(f, previous)->isCut != 0) job = previous;
    if (job == 0) {
      job = begin(f, event->id + i, event->start);
      if (job != 0) record_of(f, job)->isCut = 1;
    }
    assign(f, event->id + i, job);
    extend(f, job, event);
    previous = job;
    if (!advances || parent == 0 || parent >= event->id || found->stretch_count >= MOST_STRETCHES)
      return;
    // The steps go with one job for as long as their parents do.
    uint64_t end = lt_stretch_end(found->stretches, found->stretch_count, parent + i);
    if (end == UINT64_MAX || end <= parent + i) return;
    i = end - parent;
  }
}

static void on_close(lt_sink *sink, lt_event *event) {
  finder *f = (finder *)sink;
  if (!lt_event_runs_code(event)) return;
  f->last_id = event->id + event->count - 1;
  uint32_t job = event->type == LT_TYPE_TASK ? claimant_of(f, event) : job_of_callback(f, event);
  if (job == 0) {
    if (event->type == LT_TYPE_TASK) assign_tasks(f, event);
    return;
  }
  assign(f, event->id, job);
  extend(f, job, event);
}

static void note_answer(finder *f, const lt_event *note) {
  lt_job_record *record = record_of(f, job_of(f, note->work.cause));
  if (record == nullptr || record->isRequest == 0) return;
  record->answeredAt = lt_milliseconds(f->trace, note->start);
  if (record->answeredAt > record->end) record->end = record->answeredAt;
  record->status = note->work.delay;
  record->isAbandoned = note->note == LT_NOTE_ABANDONED;
}

static void on_point(lt_sink *sink, lt_event *event) {
  finder *f = (finder *)sink;
  if (event->type == LT_TYPE_MARK) {
    f->marked = event->id;
    f->mark_site = event->work.site;
  } else if (event->type == LT_TYPE_NOTE && event->note == LT_NOTE_ADOPTED) {
    f->adopted = event->id;
    f->adopter = event->work.cause;
  } else if (event->type == LT_TYPE_DROPPED) {
    // What was lost belongs to nobody.
    lt_work_table_free(&f->connections);
    assign(f, f->last_id + 1, 0);
  } else if (event->type == LT_TYPE_NOTE &&
             (event->note == LT_NOTE_ANSWERED || event->note == LT_NOTE_ABANDONED)) {
    note_answer(f, event);
  } else if (event->type == LT_TYPE_NOTE && event->note == LT_NOTE_REQUESTED && event->id != 0) {
    f->requested = event->id;
    lt_job_record *record = record_of(f, f->request = begin(f, event->id, event->start));
    if (record == nullptr) return;
    record->isRequest = 1;
    record->text = (double)((const uint8_t *)event->text - f->trace->bytes);
    record->textLength = event->text_length;
  }
}

void lt_jobs_find(lt_jobs *found, const lt_trace *trace) {
  if (trace->detail == LT_DETAIL_DRAINS) return;
  finder f = {.sink = {.close = on_close, .point = on_point}, .trace = trace, .found = found};
  lt_decode(trace, &f.sink);
  lt_work_table_free(&f.connections);
}

void lt_jobs_free(lt_jobs *found) {
  free(found->jobs);
  free(found->stretches);
}

typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  uint32_t job;
  uint64_t *keys;
  size_t count, capacity;
  bool failed;
} collector;

// A span's cookie says whether a step of the job lies in it.
static void collect(lt_sink *sink, lt_event *event) {
  collector *c = (collector *)sink;
  if (lt_event_runs_code(event))
    event->cookie |= lt_trace_has_step(c->trace, c->job, event->id, event->count);
  if (event->cookie == 0) return;
  if (event->depth > 0) event[-1].cookie = 1;
  if (lt_grow((void *)&c->keys, &c->capacity, c->count, sizeof *c->keys))
    c->keys[c->count++] = lt_span_key(event);
  else
    c->failed = true;
}

bool lt_jobs_spans_around(const lt_trace *trace, uint32_t job, uint64_t **keys, size_t *count) {
  collector c = {.sink = {.close = collect}, .trace = trace, .job = job};
  lt_decode(trace, &c.sink);
  if (c.count > 0) qsort(c.keys, c.count, sizeof *c.keys, lt_compare_keys);
  *keys = c.keys;
  *count = c.count;
  return !c.failed;
}
