'use strict';
// A test's stubs are often still in place when it fails. They must not see looptrace's calls, nor
// answer them, and `require` makes such calls too.

const fs = require('node:fs');

const originals = Object.entries(Object.getOwnPropertyDescriptors(fs)).filter(([name]) =>
  name.endsWith('Sync'),
);

/**
 * @template T
 * @param {() => T} fn
 */
function withRealFs(fn) {
  const stubs = originals
    .map(([name, original]) => ({
      name,
      original,
      stub: Object.getOwnPropertyDescriptor(fs, name) ?? {},
    }))
    .filter(({ original, stub }) => stub.value !== original.value);
  for (const { name, original } of stubs) Reflect.defineProperty(fs, name, original);
  try {
    return fn();
  } finally {
    for (const { name, stub } of stubs) Reflect.defineProperty(fs, name, stub);
  }
}

module.exports = { withRealFs };
