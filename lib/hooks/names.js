'use strict';
// Sites that are only a name, as of an event or of a child's program.

const { native } = require('../runtime/native');

// A program may make up names without end, and the table of sites is finite.
const MOST_NAMES = 1024;

/** @type {Map<unknown, number>} */
const names = new Map();

/**
 * @param {unknown} type
 * @returns {number}
 */
function nameOf(type) {
  let site = names.get(type);
  if (site === undefined) {
    if (type !== '' && (names.size >= MOST_NAMES || Object(type) === type)) return nameOf('');
    site = native.siteOfName(String(type));
    names.set(type, site);
  }
  return site;
}

module.exports = nameOf;
