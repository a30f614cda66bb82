// Where in a callback or task something is done, and the facts that say what was done.
#ifndef LT_SCOPES_H
#define LT_SCOPES_H

#include "names.h"

// How a fact is recorded.
enum {
  LT_FACT_LOCATED = 1,  // read the stack for its act
  LT_FACT_HANDS_ON = 2, // it hands a function to someone who will call it later
  LT_FACT_BY_NODE = 4,  // Node does it, which spares reading the stack
  LT_FACT_OPENS = 8,    // it begins a scope, until the stand-in that is running returns
  LT_FACT_BATCHES = 16, // that scope may deliver several messages
};

uint16_t lt_scopes_fact(lt_tracer *tracer, lt_fact fact, unsigned how);
// A stream hands on its next chunk, to `read` or to a pipe. What runs from here on is for that.
void lt_scopes_take_chunk(lt_tracer *tracer);
// Sets the site and the act of a mark.
void lt_scopes_locate_mark(lt_tracer *tracer, lt_mark *mark);
// The user's line on the stack, or else the one that led to the running callback or task.
uint16_t lt_scopes_asked_at(const lt_tracer *tracer, const lt_caller *caller);
// Sets the cause, owner, time, site and act of work that the running code is queueing.
lt_caller lt_scopes_credit(lt_tracer *tracer, lt_work *work);
// The running code is making a promise. Returns its number if it will be settled by hand, or 0.
uint32_t lt_scopes_make_promise(lt_tracer *tracer, lt_caller caller, lt_act *act);
// What is known of such a promise, or else of the latest that this step made at `site`. It is known
// only until the next one is made.
lt_executor lt_scopes_maker_of(lt_tracer *tracer, uint32_t promise, uint16_t site);

// A stand-in puts back the depth that it found.
static inline unsigned lt_scopes_depth(const lt_tracer *tracer) {
  return tracer->scopes.depth;
}

static inline void lt_scopes_unwind(lt_tracer *tracer, unsigned depth) {
  tracer->scopes.depth = depth;
}

#endif
