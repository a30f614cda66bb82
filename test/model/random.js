'use strict';

const { createHash } = require('node:crypto');

/** Choices that depend only on `seed`. */
function randomSource(seed) {
  let draws = 0;
  const fraction = () =>
    createHash('sha1').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit) => Math.floor(fraction() * limit);
  return {
    fraction,
    below,
    chance: (probability) => fraction() < probability,
    pick: (list) => list[below(list.length)],
  };
}

module.exports = { randomSource };
