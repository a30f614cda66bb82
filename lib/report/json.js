'use strict';
// JSON that is safe to print.

// JSON.stringify leaves these as they are, and a terminal would act on them.
const ACTIVE = /[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** @param {string} json */
const defuse = (json) =>
  json.replace(ACTIVE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);

module.exports = { defuse };
