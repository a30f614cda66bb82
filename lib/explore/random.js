'use strict';
// Random numbers that a seed repeats.

/**
 * As `Math.random`.
 * @param {string} seed
 */
function randomFrom(seed) {
  // Marsaglia's xorshift128.
  const state = Int32Array.of(1, 2, 3, 4);
  /** @param {number} noise */
  function step(noise) {
    const first = state[0] ^ (state[0] << 11);
    state.copyWithin(0, 1);
    state[3] = (state[3] ^ (state[3] >>> 19) ^ first ^ (first >>> 8)) + noise;
    return state[3] >>> 0;
  }
  for (const character of `${seed}${' '.repeat(16)}`)
    step(Math.imul(character.charCodeAt(0) + state[3], 0x9e3779b1));
  return function random() {
    return ((step(0) >>> 5) * 2 ** 26 + (step(0) >>> 6)) / 2 ** 53;
  };
}

/**
 * @template T
 * @param {T[]} choices
 * @param {() => number} random
 */
const pick = (choices, random) => choices[Math.floor(random() * choices.length)];

module.exports = { pick, randomFrom };
