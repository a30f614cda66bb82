'use strict';
// What the command prints of its program's traces: at the end, and after each run of one that restarts.

const path = require('node:path');
const { standInFor } = require('../files/folders');
const { isPackageManager, painter, plural, safe, wantsColor } = require('../report/words');
const { native } = require('../runtime/native');
const { imageOf } = require('../trace/trace');
const { withProgress } = require('./progress');
const { filesUnder, formatFile, isFolder, loadEach, nearPath, titleOf, warn } = require('./traces');

const TIMELINES_SHOWN = 8;
const LOOK_EVERY_MS = 100;

/**
 * A process that only starts the program, as tsx and `node --watch` do, or a worker of such a tool.
 * @param {import('..').Trace} trace
 * @param {Set<number>} parents the pids of the processes that have a traced child
 */
function isLauncher(trace, parents) {
  const { script, pid, threadId } = trace.info;
  if (isPackageManager(script)) return true;
  const isUsers = script !== '' && !script.includes('/node_modules/');
  if (isUsers || !(threadId > 0 || parents.has(pid))) return false;
  return (
    trace.ending.how !== 'error' &&
    !native.hasUsersSite(imageOf(trace).handle) &&
    (threadId === 0 || trace.marks().next().done)
  );
}

class Timelines {
  #folder;
  #options;
  /** @type {Set<string>} */
  #seen = new Set();
  /** @type {Set<number>} */
  #parents = new Set();
  #shown = 0;

  /**
   * @param {string} folder
   * @param {import('..').FormatOptions} options
   */
  constructor(folder, options) {
    this.#folder = folder;
    this.#options = options;
  }

  /** @param {(file: string) => boolean} isReady */
  #print(isReady) {
    const all = [this.#folder, standInFor(this.#folder)].filter(isFolder).flatMap(filesUnder);
    const files = all.filter((file) => !this.#seen.has(path.basename(file)) && isReady(file));
    for (const { trace } of loadEach(files)) this.#parents.add(trace.info.parentPid);
    const color = wantsColor(process.stderr);
    const shownBefore = this.#shown;
    for (const file of files) this.#seen.add(path.basename(file));
    for (const { file, trace } of loadEach(files, warn)) {
      if (all.length > 1 && isLauncher(trace, this.#parents)) continue;
      // Past the first few, only what looks wrong.
      if (this.#shown - shownBefore >= TIMELINES_SHOWN && trace.findings().length === 0) continue;
      this.#shown++;
      const title = all.length > 1 ? `${painter(color)('bold', `== ${titleOf(trace)}`)}\n` : '';
      const timeline = withProgress('reading', () =>
        formatFile(trace, file, { ...this.#options, color }),
      );
      process.stderr.write(`\n${title}${timeline}\n`);
    }
  }

  /** Prints each trace once its process ends. The caller clears the interval. */
  printEachRun() {
    return setInterval(() => {
      try {
        this.#print((file) => !native.isLive(file));
      } catch (error) {
        warn(/** @type {Error} */ (error).message);
      }
    }, LOOK_EVERY_MS);
  }

  printRest() {
    this.#print(() => true);
    const files = filesUnder(this.#folder);
    const saved = files.length > 1 ? this.#folder : files[0];
    const more =
      this.#shown < files.length
        ? ` (${plural(files.length - this.#shown, 'more thread')} not shown)`
        : '';
    process.stderr.write(
      `\ntrace${files.length > 1 ? 's' : ''}: ${safe(nearPath(saved))}${more}\n`,
    );
  }
}

exports.Timelines = Timelines;
