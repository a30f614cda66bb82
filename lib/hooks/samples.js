'use strict';
// Queues one promise job of each sort for the addon to study, in the order of runtime/v8_heap.h.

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
  learn(handler, awaiter, generator);
`;

/** @param {import('./internals').Internals} internals */
module.exports = function learnPromiseJobs(internals) {
  // Other promise hooks must not see the samples. Adding and removing a hook brings them back.
  internals.bindings.asyncWrap.setPromiseHooks();
  try {
    const hasLearnt = internals.modules.vm.runInNewContext(
      SAMPLES,
      { learn: native.learnJobs },
      { microtaskMode: 'afterEvaluate' },
    );
    if (!hasLearnt)
      throw internals.unsupported('its V8 lays out promise jobs in a way that is not known');
  } finally {
    internals.modules.promiseHooks.onInit(() => {})();
  }
};
