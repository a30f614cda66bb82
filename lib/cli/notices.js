'use strict';
// Under the command, a traced process has nothing written to its streams, which a parent may be
// reading. It appends its notices, such as a stall, to a file, and the command prints them.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { safe } = require('../report/words');

const LOOK_EVERY_MS = 50;
const COMPLAINT = 'looptrace: not recording:';

/** @param {string} spareFolder for the file, where no temporary one can be made */
function relayNotices(spareFolder) {
  const name = `looptrace-${process.pid}-${Date.now()}.notices`;
  // A write under the project could make a watcher restart the program.
  let file = path.join(os.tmpdir(), name);
  /** @type {number} */
  let fd;
  try {
    fd = fs.openSync(file, 'wx+', 0o600);
  } catch {
    file = path.join(spareFolder, name);
    fd = fs.openSync(file, 'wx+', 0o600);
  }
  /** Many processes may have the same one. */
  const complaints = new Set();

  function print() {
    for (const line of fs.readFileSync(fd, 'utf8').split('\n')) {
      if (line === '' || complaints.has(line)) continue;
      if (line.startsWith(COMPLAINT)) complaints.add(line);
      try {
        fs.writeSync(2, `${safe(line)}\n`);
      } catch {
        // There is no stderr, or no room in it.
      }
    }
  }

  const timer = setInterval(print, LOOK_EVERY_MS);
  return {
    file,
    /** @returns {boolean} whether any process could not record */
    stop() {
      clearInterval(timer);
      print();
      fs.closeSync(fd);
      fs.rmSync(file, { force: true });
      return complaints.size > 0;
    },
  };
}

module.exports = { relayNotices };
