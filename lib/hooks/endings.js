'use strict';
// The two ways in which JavaScript ends a thread before its loop has run out of work.

const { native } = require('../runtime/native');
const { noteRejection } = require('./errors');
const { allOf, beforeMethods, lookingLike, replaceFunction } = require('./patch');
const onUnhandledRejection = require('./rejections');

const { toString: sourceOf } = Function.prototype;
const MOST_TIMERS_READ = 1000;

/**
 * A timer that would itself have ended the process is no work that an exit cuts off.
 * @param {import('./internals').Internals} internals
 */
function noteDeadlines({ modules: { timers } }) {
  let left = MOST_TIMERS_READ;
  for (const list of Object.values(timers.timerListMap)) {
    for (let timer = list._idleNext; timer !== list && left-- > 0; timer = timer._idleNext) {
      const callback = timer._onTimeout;
      if (typeof callback === 'function' && sourceOf.call(callback).includes('process.exit'))
        native.noteDeadline(timer[timers.async_id_symbol]);
    }
  }
}

/**
 * Brings the tally up to date, which otherwise happens before the loop sleeps.
 * @param {import('./internals').Internals} internals
 */
function takeCensus({ bindings, modules: { timers } }) {
  /** @type {import('../runtime/addon').Untyped[]} */
  const resources = bindings.asyncWrap.execution_async_resources;
  const running = resources.filter(
    (each) => each instanceof timers.Timeout && each.hasRef() && !each._repeat && !each._destroyed,
  );
  native.takeCensus(running.length);
}

/** @type {import('.').MakePatch} */
const followEndings = (internals) =>
  allOf([
    // A tick that throws leaves its drain without a word. The first sign of it is that Node's C++
    // calls this function, and `uncaughtException` listeners run inside that call.
    replaceFunction(internals.process, '_fatalException', (original) => {
      const standIn = lookingLike(original, native.observeErrors(original));
      // It has no name, and stack traces call it after the property that no longer holds it.
      Reflect.defineProperty(original, 'name', { value: '_fatalException' });
      return standIn;
    }),
    onUnhandledRejection(internals, (reason) => noteRejection(internals, reason)),
    // `process.exit` calls it once the `exit` listeners have run.
    beforeMethods(internals.process, ['reallyExit'], () => {
      takeCensus(internals);
      native.noteExit();
      noteDeadlines(internals);
    }),
  ]);

module.exports = { followEndings, takeCensus };
