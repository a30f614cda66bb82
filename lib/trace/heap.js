'use strict';
// V8 gives up on the heap in a collection or right after one, and leaves no word of it.

const { Flag } = require('../runtime/native');

// V8 may give up at four fifths, and needs room for what is being made.
const FULL_AFTER_MAJOR = 0.7;
const FULL_AFTER_MINOR = 0.9;
// V8 collects all that it can before it gives up, but also for a heap snapshot.
const FULL_AFTER_ALL = 0.3;
// It may begin another collection, and Node prints a native stack before it aborts.
const DYING_MS = 2000;
const COLLECTED_PER_MS = 100_000;

/**
 * The heap, if the last thing that the thread did was to collect it in vain.
 * @param {import('./image').TraceImage} image of a thread that was killed
 * @param {boolean} wasAborted whether the signal is known
 */
function exhaustedHeapOf(image, wasAborted) {
  const { chunks, end } = image.facts;
  const limit = image.info.heapLimit;
  const rows = [chunks - 2, chunks - 1]
    .filter((chunk) => chunk >= 0)
    .flatMap((chunk) => image.rowsOf(image.cellsOfChunk(chunk, ['gc', 'callback'])));
  const last = rows.at(-1);
  if (last?.type !== 'gc' || limit === 0) return undefined;
  const afterAll = wasAborted ? 0 : FULL_AFTER_ALL;
  const full =
    last.flags & Flag.THOROUGH ? afterAll : last.isMajor ? FULL_AFTER_MAJOR : FULL_AFTER_MINOR;
  const livedOn = end - last.end > DYING_MS + last.heapSize / COLLECTED_PER_MS;
  return last.heapSize >= limit * full && !livedOn ? { used: last.heapSize, limit } : undefined;
}

module.exports = { exhaustedHeapOf };
