'use strict';
// Joins Node's async hooks without being counted as one. `createHook().enable()` would put ids on
// promises, a trampoline into stack traces, and `queueMicrotask` on a slower path.

const { native, shared, Slot } = require('../runtime/native');
const { allOf, replaceFunction } = require('./patch');

const { slots } = shared;
const { lastInit: LAST_INIT } = Slot;
// Copies of looptrace share one list, since only one can stand in for Node's.
const GUESTS = Symbol.for('looptrace.guests');

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 * @typedef {{ add(hook: object, before: number): void, remove(hook: object, before: number): void }} Guests
 */

/**
 * @param {object} active
 * @param {PropertyDescriptor} descriptor
 */
function redefineList(active, descriptor) {
  Object.defineProperty(active, 'array', descriptor);
  // That made it a hash table, and Node reads it a dozen times for each tick. V8 gives an object its
  // fast shape back when it is enumerated as a prototype.
  for (const _ in Object.create(active));
}

/**
 * @param {import('./internals').Internals} internals
 * @param {Untyped} active Node's `active_hooks`
 * @returns {Guests}
 */
function makeGuestList(internals, active) {
  const { async_hook_fields: fields, constants } = internals.bindings.asyncWrap;
  const { init_symbol, before_symbol } = internals.modules.asyncHookState.symbols;
  const AsyncHook = internals.modules.asyncHooks.createHook({}).constructor;
  /** @type {object[]} */
  let guests = [];
  /** @type {Untyped[]} */
  let hosts;
  /** @type {object[]} */
  let everyone;

  /** @param {object[]} hooks */
  function setHosts(hooks) {
    hosts = guests.some((guest) => hooks.includes(guest))
      ? hooks.filter((hook) => !guests.includes(hook))
      : hooks;
    everyone = [...hosts, ...guests];
  }

  /**
   * While hooks run, Node keeps changes in a copy of the counts.
   * @param {number} init
   * @param {number} before
   */
  function addToCounts(init, before) {
    for (const counts of active.tmp_fields ? [fields, active.tmp_fields] : [fields]) {
      counts[constants.kInit] += init;
      counts[constants.kBefore] += before;
    }
  }

  // Node counts how deep it is in hooks, and puts off changes to them until that is 0 again. A script
  // that is terminated inside one, as by a `vm` timeout, would leave the count raised for ever.
  function mendDepth() {
    if (active.call_depth > 0 && active.tmp_array === null && !native.isInAsyncHook())
      active.call_depth = 0;
  }

  // Node switches promise hooks on and off by these counts, so it must see only the hosts' share.
  /** @param {import('../runtime/addon').AnyFunction} original */
  const withoutGuests = (original) =>
    /** @this {unknown} */
    function change() {
      mendDepth();
      const init = fields[constants.kInit] - hosts.filter((hook) => hook[init_symbol]).length;
      const before = fields[constants.kBefore] - hosts.filter((hook) => hook[before_symbol]).length;
      addToCounts(-init, -before);
      try {
        return original.call(this);
      } finally {
        addToCounts(init, before);
        if (guests.length > 0) setHosts(hosts);
      }
    };

  const patch = allOf([
    replaceFunction(AsyncHook.prototype, 'enable', withoutGuests),
    replaceFunction(AsyncHook.prototype, 'disable', withoutGuests),
  ]);
  // Node reads the list to call hooks at a depth above 0, and to ask whether there are any at 0.
  const array = { get: () => (active.call_depth === 0 ? hosts : everyone), set: setHosts };
  // Node ends the process if this throws, as it would if it were first compiled on a full stack.
  array.get();

  return {
    add(hook, before) {
      if (guests.length === 0) {
        hosts = active.array;
        redefineList(active, array);
        patch.apply();
      }
      guests.push(hook);
      setHosts(hosts);
      addToCounts(1, before);
    },
    remove(hook, before) {
      mendDepth();
      guests = guests.filter((guest) => guest !== hook);
      active.tmp_array &&= active.tmp_array.filter((/** @type {object} */ each) => each !== hook);
      setHosts(hosts);
      addToCounts(-1, -before);
      if (guests.length > 0) return;
      patch.revert();
      redefineList(active, { value: hosts, writable: true });
    },
  };
}

/**
 * @param {import('./internals').Internals} internals
 * @param {{ init: import('../runtime/addon').AnyFunction, before: import('../runtime/addon').AnyFunction }} callbacks
 * @param {boolean} [wantsEveryBefore] or only those that the addon asks for, in `lt_calls_want_before`
 * @returns {import('./patch').Patch}
 */
module.exports = function guestHook(internals, { init, before }, wantsEveryBefore = false) {
  const { createHook, executionAsyncId } = internals.modules.asyncHooks;
  const active = internals.findInClosure(executionAsyncId, 'its list of async hooks', (value) =>
    Object.hasOwn(value, 'call_depth'),
  );
  active[GUESTS] ??= makeGuestList(internals, active);
  /** @type {Guests} */
  const guests = active[GUESTS];

  // With this hook alone, a depth above 1 is left over from a script that was terminated.
  function forgetTerminated() {
    if (active.call_depth > 1 && active.array.length === 1) active.call_depth = 1;
  }

  // Node ends the process if a hook throws, and these can only when the stack is full.
  /** @type {import('../runtime/addon').AnyFunction} */
  function onInit(id, type, trigger, resource) {
    try {
      slots[LAST_INIT] = id;
      forgetTerminated();
      init(id, type, trigger, resource);
    } catch {}
  }

  /** @param {number} id */
  function onBefore(id) {
    try {
      before(id);
    } catch {}
  }

  // Compiling takes stack that the first real call may not have.
  onInit(0, 'NONE', 0, {});
  const hook = createHook({ init: onInit, before: onBefore });
  const count = Number(wantsEveryBefore);
  return { apply: () => guests.add(hook, count), revert: () => guests.remove(hook, count) };
};
