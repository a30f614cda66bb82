'use strict';
// The mailbox of another process's ring. Writing to it needs write permission on the file.

const fs = require('node:fs');
const { native } = require('../runtime/native');

const LAYOUT = native.mailboxLayout();

class Mailbox {
  #fd;
  #offset;

  /**
   * @param {string} file
   * @param {number} offset
   */
  constructor(file, offset) {
    this.#fd = fs.openSync(file, 'r+');
    this.#offset = offset;
  }

  /** Whether a thread still records into the ring. */
  get isAttended() {
    return native.isLocked(this.#fd);
  }

  /**
   * @param {number} from
   * @param {number} to
   * @returns {import('./protocol').Status}
   */
  #read(from, to) {
    const bytes = Buffer.alloc(to - from);
    fs.readSync(this.#fd, bytes, { position: this.#offset + from });
    try {
      return Object(JSON.parse(bytes.toString().split('\0')[0]));
    } catch {
      // There is none yet, or it is being written.
      return {};
    }
  }

  get status() {
    return this.#read(LAYOUT.status, LAYOUT.size);
  }

  /** @param {boolean} hasRequest */
  #flag(hasRequest) {
    fs.writeSync(this.#fd, Uint8Array.of(Number(hasRequest)), 0, 1, this.#offset);
  }

  /** @param {import('./protocol').Request} request */
  send(request) {
    // A ring that has closed has given this part of its file back.
    if (!this.isAttended) return;
    fs.writeSync(this.#fd, `${JSON.stringify(request)}\0`, this.#offset + LAYOUT.request);
    this.#flag(true);
  }

  /** @param {string} id of a request that is no longer wanted */
  withdraw(id) {
    if (this.isAttended && this.#read(LAYOUT.request, LAYOUT.status).id === id) this.#flag(false);
  }
}

exports.Mailbox = Mailbox;
