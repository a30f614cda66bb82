'use strict';
// Who writes to a stream and who ends it. The callback of a write is a scope. Below `stacks`
// detail it only passes on what is written to stdout and stderr.

const { isProxy } = require('node:util').types;
const { native, shared, DETAILS } = require('../runtime/native');
const callersOf = require('./callers');
const { How, Relation, fact } = require('./facts');
const { numberOf } = require('./listeners');
const { allOf, nestable, replaceFunction } = require('./patch');

/**
 * @typedef {import('../runtime/addon').AnyFunction} AnyFunction
 * @typedef {{ stream: number, site: number, callback: AnyFunction, waiting: number[], next: number }} Writes
 * The writes to one stream that share a callback. `waiting` has their numbers, from `next` on.
 */

const { bind } = Function.prototype;
const { details } = shared;
const STACKS = DETAILS.indexOf('stacks');

/**
 * @param {import('./internals').Internals} internals
 * @param {any} stream stdout or stderr
 * @param {unknown} chunk
 * @param {unknown} encoding
 */
function notePrinting(internals, stream, chunk, encoding) {
  fact(Relation.printed, 0, 0, 0);
  if (shared.markChunk === undefined) return;
  // What a pipe passes on, such as a worker's lines, was printed by somebody else.
  const frames = stream._events?.unpipe ? callersOf(internals, notePrinting) : [];
  const writer = frames
    .map((frame) => frame.getFileName())
    .find((file) => file && file !== __filename);
  if (writer !== 'node:internal/streams/readable') shared.markChunk(chunk, encoding);
}

/** @param {unknown} value */
const isFunction = (value) => typeof value === 'function';

/** @type {import('.').MakePatch} */
module.exports = (internals) => {
  const { Writable, Duplex } = internals.modules;
  // Node calls back for several writes in one tick if their callback is the same, so it must stay so.
  /** @type {WeakMap<object, WeakMap<AnyFunction, { writes: Writes, standIn: AnyFunction }>>} */
  const standIns = new WeakMap();
  let lastWrite = 0;

  const callBack = native.frameless(
    /** @this {Writes} */
    function (error) {
      const write = this.waiting[this.next++];
      if (2 * this.next >= this.waiting.length) {
        this.waiting = this.waiting.slice(this.next);
        this.next = 0;
      }
      // A write that is refused calls back out of turn.
      if (!error)
        fact(Relation.calledBack, this.stream, write, How.OPENS | How.BY_NODE, 0, this.site);
      return bind.call(this.callback, undefined);
    },
  );

  /**
   * @param {object} stream
   * @param {AnyFunction} callback
   * @param {number} site
   */
  function noteWrite(stream, callback, site) {
    const ofStream = standIns.get(stream) ?? new WeakMap();
    let entry = ofStream.get(callback);
    if (entry === undefined) {
      const writes = { stream: numberOf(stream), site, callback, waiting: [], next: 0 };
      entry = { writes, standIn: callBack.bind(writes) };
      standIns.set(stream, ofStream.set(callback, entry));
    }
    entry.writes.waiting.push(++lastWrite);
    fact(Relation.wrote, entry.writes.stream, lastWrite, How.HANDS_ON, 0, site);
    return entry.standIn;
  }

  /**
   * @param {AnyFunction} method one whose last argument may be a callback
   * @param {boolean} ends
   */
  const observe = (method, ends) =>
    nestable(method, function (first, second, third) {
      if (this === globalThis) return method.bind(undefined);
      if (!isProxy(this) && this._isStdio) notePrinting(internals, this, first, second);
      if (details[STACKS] === 0) return method;
      if (ends) fact(Relation.ended, numberOf(this), 0, How.LOCATED);
      // A stream of objects may be given a function to write.
      const callback = ends && isFunction(first) ? first : isFunction(second) ? second : third;
      const site = isFunction(callback) ? native.siteOfListener(callback) : undefined;
      if (site === undefined || site <= 0) return method;
      const standIn = noteWrite(this, callback, site);
      const chunk = ends && callback === first ? standIn : first;
      return method.bind(this, chunk, callback === second ? standIn : second, standIn);
    });

  // Duplex has Writable's very methods, and so it gets the same stand-ins.
  const made = new WeakMap();
  /** @param {boolean} ends @returns {(method: AnyFunction) => AnyFunction} */
  const once = (ends) => (method) => made.getOrInsertComputed(method, () => observe(method, ends));
  return allOf(
    [Writable, Duplex].flatMap(({ prototype }) => [
      replaceFunction(prototype, 'write', once(false)),
      replaceFunction(prototype, 'end', once(true)),
    ]),
  );
};
