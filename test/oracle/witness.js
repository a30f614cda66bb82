'use strict';
// A preload. `witness.say` makes a mark and reads off the stacks where it truly ran; each recorder
// from `witness.start` is then held to those readings. `console.log` is `say`.

const fs = require('node:fs');
const { performance } = require('node:perf_hooks');
const { drainsOf, faultsOfShape, placesBySpans } = require('./shape');

const settings = JSON.parse(process.env.WITNESS);
const { look, activeHandles } = require(settings.addon);
const looptrace = settings.detail ? require('../..') : null;

// How far the tracer's clock may be from performance.now(), in milliseconds.
const CLOCK_TOLERANCE = 0.2;
const LEADS_TO_POLL = ['idle', 'prepare'];
const recordings = new Set();
const report = { readings: [], faults: [], drains: [] };
let isExiting = false;
/** The loop count at which the probes started, while the tracer may not know the phase yet. */
let adriftAt = null;

function isInTickDrain() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = Infinity;
  const { stack } = new Error();
  Error.stackTraceLimit = limit;
  return stack.includes('processTicksAndRejections') && !stack.includes('processPromiseRejections');
}

function truePlace() {
  const { stack, inMicrotask, loopCount } = look();
  const site = stack.find((offset) => offset in settings.sites);
  const phase = settings.sites[site] ?? 'main';
  // A pending pass may come before or after its poll; shape.js checks its number.
  const leadsToPoll = phase === 'pending' ? undefined : LEADS_TO_POLL.includes(phase);
  return {
    iteration: leadsToPoll === undefined ? undefined : loopCount + leadsToPoll,
    phase,
    queue: inMicrotask ? 'microtask' : isInTickDrain() ? 'tick' : null,
    loopCount,
    hasLoopStarted: performance.nodeTiming.loopStart >= 0,
  };
}

function compare(source, claim, reading, mayBeUnknown) {
  const isUnknown = claim.phase === 'unknown' && mayBeUnknown;
  for (const key of isUnknown ? ['queue'] : ['phase', 'iteration', 'queue']) {
    if (reading[key] === undefined || claim[key] === reading[key]) continue;
    report.faults.push(`${reading.label}: ${key} is ${reading[key]}, ${source} says ${claim[key]}`);
  }
}

const isAdrift = (place) =>
  place.hasLoopStarted && place.loopCount === adriftAt.loopCount && place.phase === adriftAt.phase;

/** `known` overrides the reading, for a queue that the stacks do not show. */
function say(text, known) {
  const label = String(text);
  const claim = looptrace?.where();
  const before = performance.now();
  looptrace?.mark(label);
  const after = performance.now();
  const isRecorded = recordings.size > 0;
  const reading = { label, ...truePlace(), ...known, before, after, isRecorded };
  report.readings.push(reading);
  for (const { readings } of recordings) readings.push(reading);
  if (isRecorded) compare('where()', claim, reading, isAdrift(reading));
  else if (claim) report.faults.push(`${label}: where() answers while nothing records`);
  if (isExiting) finish();
  return reading;
}

function judge(trace, allReadings, mayBeUnknown) {
  const marks = [...trace.marks()];
  const places = placesBySpans(trace);
  const readings = allReadings.slice(trace.dropped > 0 ? allReadings.length - marks.length : 0);
  report.faults.push(...faultsOfShape(trace));
  const labels = (list) => list.map(({ label }) => label).join();
  if (labels(marks) !== labels(readings) || labels(places) !== labels(readings)) {
    report.faults.push(`said ${labels(readings)}, but the trace has ${labels(marks)}`);
    return;
  }
  readings.forEach((reading, index) => {
    compare('marks()', marks[index], reading, mayBeUnknown);
    // No probe sees the drain of a vm context's own queue, so it has no span.
    const bySpans = reading.isOwnQueue ? { ...reading, queue: undefined } : reading;
    compare('events()', places[index], bySpans, mayBeUnknown);
    const { time } = marks[index];
    if (time < reading.before - CLOCK_TOLERANCE || time > reading.after + CLOCK_TOLERANCE)
      report.faults.push(`${reading.label}: made at ${reading.before}, marks() says ${time}`);
  });
  report.drains = drainsOf(places);
}

/** Starts a recorder whose every trace is judged. */
function start(options) {
  if (looptrace === null) return { snapshot() {}, stop() {} };
  if (recordings.size === 0) adriftAt = truePlace();
  const recorder = looptrace.start({ detail: settings.detail, ...options });
  const judged = (trace) => {
    judge(trace, recording.readings, isAdrift(truePlace()));
    return trace;
  };
  const recording = {
    readings: [],
    snapshot: () => judged(recorder.snapshot()),
    stop() {
      recordings.delete(recording);
      const trace = judged(recorder.stop());
      if (isExiting) finish();
      return trace;
    },
  };
  recordings.add(recording);
  return recording;
}

// Nothing marks the very end of a process, so from `exit` on each reading is written at once.
function finish() {
  isExiting = true;
  for (const recording of recordings) recording.snapshot();
  fs.appendFileSync(settings.report, `${JSON.stringify(report)}\n`);
  Object.assign(report, { readings: [], faults: [], drains: [] });
}

globalThis.witness = { activeHandles, say, settings, start, truePlace };
console.log = (label) => void say(label);
process.on('exit', finish);
if (settings.fromPreload) start();
