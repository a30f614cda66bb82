'use strict';
// Where each request to an HTTP server begins and ends, and whose a client's request is.

const { isProxy } = require('node:util').types;
const { native, shared, NOTES, Slot } = require('../runtime/native');
const { knownOf, recordOf } = require('./emitter-records');
const { allOf, onChannel } = require('./patch');

const { slots } = shared;
const REQUESTED = NOTES.indexOf('requested');
const ADOPTED = NOTES.indexOf('adopted');
const ABANDONED = NOTES.indexOf('abandoned');
const ANSWERED = NOTES.indexOf('answered');
/** @type {Set<unknown>} The others may be emitted inside another request's call of `end` or `write`. */
const STREAM_EVENTS = new Set(['data', 'readable', 'end', 'finish', 'close']);

let generation = 1;
/** @type {WeakMap<object, number>} By a client's request, the step that asked for its response. */
let askers = new WeakMap();
/** @type {WeakMap<object, number> | undefined} By HTTP/2 stream, the step in which it began. */
let streams;

/**
 * By name, since Node exports few of these classes, and loading `http` takes time.
 * @param {unknown} value
 * @param {string} name
 */
function isOfClass(value, name) {
  const prototype = Object(value) === value && !isProxy(value) && Object.getPrototypeOf(value);
  if (!prototype || isProxy(prototype)) return false;
  return Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value?.name === name;
}

/**
 * "GET /orders". A query, and the start of a proxy's URL, may hold secrets.
 * @param {string | undefined} method
 * @param {string} url
 */
function titleOf(method, url) {
  const path = url.split('?', 1)[0].split('#', 1)[0];
  return path.startsWith('/') ? `${method} ${path}` : String(method);
}

/**
 * @param {object} response
 * @param {string | undefined} method
 * @param {string} [url]
 */
function noteStart(response, method, url = '') {
  const start = native.noteRequest(REQUESTED, shared.markChunk ? titleOf(method, url) : '', 0, 0);
  const record = recordOf(response);
  record.start = start;
  record.generationOfStart = generation;
  return start;
}

/**
 * @param {object} response
 * @param {number} note
 * @param {number} status
 */
function noteEnd(response, note, status) {
  const record = knownOf(response);
  if (!record?.start || record.generationOfStart !== generation) return;
  native.noteRequest(note, '', record.start, status);
  record.start = 0;
}

/**
 * Call it from the stand-in of `on`.
 * @param {object} emitter
 * @param {unknown} type
 */
function noteAsker(emitter, type) {
  if (type !== 'response' || askers.has(emitter)) return;
  if (isOfClass(emitter, 'ClientRequest') || isOfClass(emitter, 'ClientHttp2Stream'))
    askers.set(emitter, slots[Slot.current]);
}

/**
 * @param {unknown} session
 * @param {object} stream
 * @param {any} headers
 */
function noteStream(session, stream, headers) {
  if (!isOfClass(session, 'ServerHttp2Session') || !isOfClass(stream, 'ServerHttp2Stream')) return;
  streams ??= new WeakMap();
  streams.set(stream, noteStart(stream, headers?.[':method'], headers?.[':path']));
}

/**
 * An agent hands a socket to a request in its queue from the work of whoever freed that, and one
 * HTTP/2 session serves all its streams.
 * @param {object} emitter
 * @param {unknown} type
 */
function noteOwner(emitter, type) {
  const owner =
    type === 'socket' || type === 'response'
      ? askers.get(emitter)
      : streams && STREAM_EVENTS.has(type) && streams.get(emitter);
  if (owner && owner !== slots[Slot.current]) native.noteRequest(ADOPTED, '', owner, 0);
}

/**
 * An HTTP/1 response that was sent has ended before it closes.
 * @param {any} emitter
 */
function noteClose(emitter) {
  const status = streams?.has(emitter) && emitter.rstCode === 0 && emitter.sentHeaders?.[':status'];
  noteEnd(emitter, status ? ANSWERED : ABANDONED, Number(status) || 0);
}

/**
 * Call it from the stand-in of `emit`.
 * @param {object} emitter
 * @param {unknown} type
 * @param {any} first of the event's arguments
 * @param {unknown} second
 */
function noteProgress(emitter, type, first, second) {
  if (type === 'stream') noteStream(emitter, first, second);
  noteOwner(emitter, type);
  if (type === 'close') noteClose(emitter);
}

/** @type {import('.').MakePatch} */
const followRequests = (internals) =>
  allOf([
    onChannel(internals, 'http.server.request.start', ({ request, response }) =>
      noteStart(response, request.method, request.url),
    ),
    onChannel(internals, 'http.server.response.finish', ({ response }) =>
      noteEnd(response, ANSWERED, response.statusCode),
    ),
    {
      apply() {},
      revert() {
        generation++;
        askers = new WeakMap();
        streams = undefined;
      },
    },
  ]);

module.exports = { followRequests, noteAsker, noteProgress };
