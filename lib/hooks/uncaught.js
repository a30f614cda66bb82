'use strict';
// A tick that throws leaves its drain without a word. The first sign of it is that Node's C++ calls
// `process._fatalException`, and `uncaughtException` listeners run inside that call.

const { native } = require('../runtime/native');
const { lookingLike, replaceFunction } = require('./patch');

/** @type {import('.').MakePatch} */
module.exports = ({ process }) =>
  replaceFunction(process, '_fatalException', (original) => {
    const standIn = lookingLike(original, native.observeErrors(original));
    // It has no name, and stack traces call it after the property that no longer holds it.
    Reflect.defineProperty(original, 'name', { value: '_fatalException' });
    return standIn;
  });
