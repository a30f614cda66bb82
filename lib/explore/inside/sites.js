'use strict';
// Where an item was made. A site is the same in another run and in another checkout, so it has
// relative paths and none of Node's lines: "dependency.js:80 < app.js:9 < app.test.js:4".

const { native } = require('../../runtime/native');
const { setsLimit } = require('./limits');

const [CURRENT_SITE, UNKNOWN_SITE, IS_FULL] = [0, 1, 2];
const LONGEST_NAME = 200;
// Reading a stack takes ten times as long as hashing it. But the hash leaves out the functions that
// await the running one, so it stands for a site only once this many readings have had none.
const READINGS = 8;

/**
 * @typedef {object} Place
 * @property {number} id
 * @property {string} via the dependency's line
 * @property {string[]} lines the user's, innermost and outermost
 * @property {string} name
 * @property {boolean} isOfProgram the user's code led to it
 * @property {boolean} isLimit a test runner sets its time limit there
 */

/** @type {Place} */
const NOWHERE = { id: 0, via: '', lines: [], name: '', isOfProgram: false, isLimit: false };

/**
 * @param {import('../../hooks/internals').Internals} internals
 * @param {import('../types').Engine} engine
 * @param {string} root
 */
module.exports = (internals, engine, root) => {
  // V8 may move a small array, unless it is made from a buffer.
  const cells = new Int32Array(new ArrayBuffer((IS_FULL + 1) * Int32Array.BYTES_PER_ELEMENT));
  const { readStack, script } = require('./frames')(internals, root);
  const running = internals.bindings.asyncWrap.execution_async_resources;
  /** @type {Map<string, Place>} */
  const byKey = new Map();
  /** @type {Place[]} */
  const byId = [NOWHERE];
  /** @type {Map<number, { place: Place, readings: number }>} */
  const byHash = new Map();
  /** @type {WeakMap<object, Place>} */
  const ofTicks = new WeakMap();

  /**
   * @param {Place} place
   * @param {{ isSearched?: boolean, isDirect?: boolean }} [traits]
   * @returns {Place}
   */
  function intern(place, { isSearched = place.isOfProgram, isDirect = false } = {}) {
    const { via, lines, name, isOfProgram, isLimit } = place;
    const text = [via, ...lines].filter(Boolean).join(' < ') || 'node';
    const key = [text, name, isOfProgram, isLimit, isSearched, isDirect].join();
    const known = byKey.get(key);
    if (known) return known;
    const details = JSON.stringify({ via, line: lines[0] ?? '', name, isDirect });
    const interned = { ...place, id: engine.site(text, details, Number(isSearched)) };
    byKey.set(key, interned);
    byId[interned.id] = interned;
    // Once the program has done anything, a callback of unknown origin may be its own.
    if (isSearched && cells[UNKNOWN_SITE] === 0)
      cells[UNKNOWN_SITE] = intern({ ...NOWHERE, isOfProgram }).id;
    return interned;
  }

  /**
   * @param {import('./frames').Frame[]} stack
   * @param {Place} current what is inherited where the stack has no line of the user's
   */
  function placeOf(stack, current) {
    const [top] = stack;
    const own = stack.filter(({ owner }) => owner === 'user');
    const isOfProgram = current.isOfProgram || own.length > 0;
    if (top?.owner === 'runner')
      return intern({ ...NOWHERE, isOfProgram, isLimit: setsLimit(stack) }, { isSearched: false });
    if (own.length === 0)
      return intern({ ...current, via: top?.line() ?? current.via, isLimit: false });
    const via = top === own[0] ? '' : top.line();
    const lines = [...new Set([own[0].line(), own[own.length - 1].line()])];
    const name = own[0].name().slice(0, LONGEST_NAME);
    return intern({ ...NOWHERE, via, lines, name, isOfProgram }, { isDirect: true });
  }

  const currentPlace = () => ofTicks.get(running[running.length - 1]) ?? byId[cells[CURRENT_SITE]];

  function here() {
    if (cells[IS_FULL]) return NOWHERE;
    const current = currentPlace();
    const hash = native.hashStack(current.id);
    const known = byHash.get(hash);
    if (known?.readings === READINGS) return known.place;
    engine.stopClock();
    const stack = readStack();
    const place = placeOf(stack, current);
    engine.resumeClock();
    const isSure = hash !== 0 && !stack.some(({ isAsync }) => isAsync);
    byHash.set(hash, {
      place,
      readings: isSure && known?.place === place ? known.readings + 1 : 0,
    });
    return place;
  }

  return {
    cells,
    here,
    /**
     * Node puts off much to a tick, as it does opening a stream's file. Ticks are many, so their
     * stacks are read only while no line is known.
     * @param {object} tick
     */
    noteTick(tick) {
      const current = currentPlace();
      ofTicks.set(tick, current.lines.length > 0 ? current : here());
    },
    ofScript() {
      const place = intern(
        { ...NOWHERE, lines: [script.path], isOfProgram: script.isOfProgram },
        { isDirect: true },
      );
      // What Node does on the way to the script is not the script's.
      place.lines = [];
      return place;
    },
  };
};
