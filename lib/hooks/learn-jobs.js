'use strict';
// Shows the addon one promise job of each sort, in the order of addon/runtime/v8_heap.h, and then the
// builtins that make promises, in that of addon/probes/names.h.

const { native } = require('../runtime/native');

// It runs in a context with a queue of its own, and no rejection is ever without a handler.
const SAMPLES = `
  const handler = () => new Promise(() => {});
  const fulfilled = Promise.resolve();
  const subscribeThenReject = (subscribe) => {
    let reject;
    subscribe(new Promise((_, rejectIt) => { reject = rejectIt; })).catch(handler);
    reject();
  };
  const awaiter = async () => { await fulfilled; };
  const generator = async function* () { await fulfilled; };

  fulfilled.then(handler);
  subscribeThenReject((promise) => promise.catch(handler));
  awaiter();
  generator().next();
  fulfilled.finally(handler);
  subscribeThenReject((promise) => promise.finally(handler));
  Promise.all([fulfilled]);
  Promise.allSettled([fulfilled]);
  subscribeThenReject((promise) => Promise.allSettled([promise]));
  subscribeThenReject((promise) => Promise.any([promise]));
  Promise.race([fulfilled]);
  subscribeThenReject((promise) => Promise.race([promise]));
  const hasLearnt = learn(handler, awaiter, generator);

  expect(0);
  new Promise(() => learnBuiltin(1));
  expect(2);
  new (class extends Promise {})(() => {});
  expect(3);
  Promise.withResolvers();
  expect(4);
  (async function* () {})().next();
  setPromiseHooks((rejected) => {
    learnBuiltin(5);
    setPromiseHooks();
    rejected.catch(handler);
  });
  Promise.reject();
  hasLearnt;
`;

/** @param {import('./internals').Internals} internals */
module.exports = function learnPromiseJobs(internals) {
  const { setPromiseHooks } = internals.bindings.asyncWrap;
  const { learnJobs: learn, learnBuiltin } = native;
  /** @param {number} builtin the one that makes the next promise */
  const expect = (builtin) => setPromiseHooks(() => learnBuiltin(builtin));
  // Other promise hooks must not see the samples. Adding and removing a hook brings them back.
  setPromiseHooks();
  try {
    const hasLearnt = internals.modules.vm.runInNewContext(
      SAMPLES,
      { learn, learnBuiltin, expect, setPromiseHooks },
      { microtaskMode: 'afterEvaluate' },
    );
    if (!hasLearnt)
      throw internals.unsupported('its V8 lays out promise jobs in a way that is not known');
  } finally {
    internals.modules.promiseHooks.onInit(() => {})();
  }
};
