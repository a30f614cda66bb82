'use strict';
// What is true of each kind of callback and task. The table is in addon/record/vocabulary.h.

const { native, bitsOf, KINDS } = require('../runtime/native');

const Trait = bitsOf(native.constants.traits);
const TRAITS = new Map(
  KINDS.map((kind, i) => [kind, native.constants.traitsOfKinds.charCodeAt(i)]),
);

/**
 * Whether the work's kind has any of these traits.
 * @param {{ kind?: import('..').Kind }} work
 * @param {number} traits
 */
const is = ({ kind = 'unknown' }, traits) => (Number(TRAITS.get(kind)) & traits) !== 0;

/** The name of the step that runs an ES module's body. No function can be declared with it. */
const TOP_LEVEL = '(top level)';

module.exports = { TOP_LEVEL, Trait, is };
