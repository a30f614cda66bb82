// For lib/trace/jobs.js: the requests and jobs of a trace, and views of one.
#include <errno.h>
#include <stdlib.h>

#include "../trace/jobs.h"
#include "traces.h"

#define FIELD_NAME(name) #name " "

static napi_value find_jobs(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  lt_jobs found = {};
  lt_jobs_find(&found, trace);
  static const char *const keys[] = {"fields", "records", "stretches"};
  void *copy;
  const napi_value values[] = {
      lt_string(env, LT_JOB_FIELDS(FIELD_NAME), NAPI_AUTO_LENGTH),
      lt_buffer(env, found.jobs, found.job_count * sizeof *found.jobs, &copy),
      lt_buffer(env, found.stretches, found.stretch_count * sizeof *found.stretches, &copy),
  };
  lt_jobs_free(&found);
  napi_value result = found.failed ? nullptr : lt_object(env, LT_COUNT(keys), keys, values);
  return result ? result : lt_throw_errno(env, ENOMEM);
}

// useJobs(trace, stretches, job): from now on it knows each step's job, and unless `job` is 0 shows
// only that one.
static napi_value use_jobs(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  lt_trace *trace = (lt_trace *)lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  size_t numbers = 0;
  LT_CHECK(env, napi_set_named_property(env, argv[0], "stretches", argv[1]));
  trace->stretches = lt_to_memory(env, argv[1], &numbers);
  trace->stretch_count = numbers / 2;
  return nullptr;
}

// The trace must have its stretches already.
static napi_value follow_job(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  lt_trace *trace = (lt_trace *)lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  uint32_t job = (uint32_t)lt_to_number(env, argv[1]);
  uint64_t *keys;
  size_t count;
  void *copy = nullptr;
  bool is_whole = lt_jobs_spans_around(trace, job, &keys, &count);
  napi_value holder = is_whole ? lt_buffer(env, keys, count * sizeof *keys, &copy) : nullptr;
  free(keys);
  if (holder == nullptr) return lt_throw_errno(env, ENOMEM);
  LT_CHECK(env, napi_set_named_property(env, argv[0], "around", holder));
  trace->around = copy;
  trace->around_count = count;
  trace->followed = job;
  return nullptr;
}

bool lt_export_jobs(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("findJobs", find_jobs),
      LT_FUNCTION("useJobs", use_jobs),
      LT_FUNCTION("followJob", follow_job),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
