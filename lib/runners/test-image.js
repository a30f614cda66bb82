'use strict';
// A trace as one test should see it.

const { NOBODY } = require('../hooks/owners');
const { Image, WHOLE } = require('../trace/image');
const { native, shared } = require('../runtime/native');
const { imageOf } = require('../trace/trace');

class TestImage extends Image {
  #run;
  #isHidden = new Uint8Array(0);

  /**
   * @param {import('./run').Run} run
   * @param {import('..').Trace} trace
   * @param {number} [from] where the test begins, in a ring that it shares
   */
  constructor(run, trace, from) {
    super(imageOf(trace).bytes, from === undefined ? WHOLE : { ...WHOLE, from });
    this.#run = run;
    // Hides nobody yet, but marks it as a test's: its console lines are not compared.
    native.hideOwners(this.handle, new Uint8Array(1));
  }

  /** Earlier tests are over, and are nobody's rivals. */
  get context() {
    return this;
  }

  /**
   * A test begins inside a task of the runner's, whose name and line would tell its author nothing.
   * @param {number} id
   */
  site(id) {
    const site = super.site(id);
    return site && this.#run.isRunnersFile(site.file) ? undefined : site;
  }

  /**
   * Folding and comparing then pass over all other tests, and over hooks unless NOBODY is given.
   * @param {number[]} owners
   */
  showOnly(owners) {
    const isHidden = new Uint8Array(shared.lastOwner + 1);
    for (const owner of [NOBODY, ...this.#run.tests.keys()]) isHidden[owner] = 1;
    for (const owner of owners) isHidden[owner] = 0;
    native.hideOwners(this.handle, isHidden);
    this.#isHidden = isHidden;
    return this;
  }

  /** @param {number} owner */
  hides(owner) {
    return this.#isHidden[owner] === 1;
  }
}

exports.TestImage = TestImage;
