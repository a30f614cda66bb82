'use strict';
// Which hooks each detail needs. Recorders share them, and the last one to stop takes them off.

const { native, shared } = require('../runtime/native');

/**
 * @typedef {import('./internals').Internals} Internals
 * @typedef {(internals: Internals) => import('./patch').Patch} MakePatch
 */

/** @type {Record<string, () => MakePatch>} */
const HOOKS = {
  tickDrains: () => require('./ticks').countTicks,
  endings: () => require('./endings').followEndings,

  ticks: () => require('./ticks').followTicks,
  callbacks: () => require('./callbacks').followCallbacks,
  promises: () => require('./promises'),
  modules: () => require('./modules'),
  handles: () => require('./handles'),
  writables: () => require('./writables'),
  emitters: () => require('./emitters'),
  console: () => require('./console').followGlobalConsole,
  requests: () => require('./requests').followRequests,
  contexts: () => require('./contexts').followContexts,
  busErrors: () => require('./bus-errors'),
};

const ADDED_BY_DETAIL = [
  ['tickDrains', 'endings'],
  ['ticks', 'callbacks', 'promises', 'handles', 'requests', 'modules'],
  ['emitters', 'writables', 'contexts'],
];

/**
 * Prepares the hooks, and throws if one cannot be had. Nothing is hooked until `acquire`.
 * @param {Internals} internals
 * @param {number} detail
 * @param {{ hasConsole: boolean, hasFile: boolean }} ring
 */
function hooksFor(internals, detail, { hasConsole, hasFile }) {
  const names = ADDED_BY_DETAIL.slice(0, detail + 1).flat();
  if (hasConsole) names.push('console', ...(names.includes('writables') ? [] : ['writables']));
  if (hasFile) names.push('busErrors');
  const hooks = names.map((name) => {
    const hook = shared.hooks.get(name) ?? { users: 0, patch: HOOKS[name]()(internals) };
    shared.hooks.set(name, hook);
    return hook;
  });

  /** @param {number} change */
  function countRecorder(change) {
    shared.details[detail] += change;
    native.setDetail(Math.max(shared.details.findLastIndex(Boolean), 0));
  }

  return {
    acquire() {
      const isFirstToFollow = detail > 0 && !shared.details.slice(1).some(Boolean);
      try {
        // All are counted first, so that `release` is right even if one throws.
        for (const hook of hooks.filter((each) => each.users++ === 0)) hook.patch.apply();
      } finally {
        countRecorder(1);
      }
      if (isFirstToFollow) require('./adoption').adoptOpen(internals);
    },
    release() {
      countRecorder(-1);
      for (const hook of hooks.toReversed()) if (--hook.users === 0) hook.patch.revert();
    },
  };
}

module.exports = { hooksFor };
