'use strict';
// Promises that only fulfil, job for job as ECMAScript has them, on the model's microtask queue.

function promisesOn(enqueue) {
  class ModelPromise {
    #reactions = [];
    #isFulfilled = false;

    constructor(executor) {
      let isResolved = false;
      executor((value) => {
        if (isResolved) return;
        isResolved = true;
        if (value instanceof ModelPromise) enqueue(() => value.then(() => this.#fulfil()));
        else this.#fulfil();
      });
    }

    #fulfil() {
      this.#isFulfilled = true;
      for (const reaction of this.#reactions) enqueue(reaction);
    }

    // biome-ignore lint/suspicious/noThenProperty: it is a promise.
    then(handler) {
      return new ModelPromise((resolve) => {
        const reaction = () => resolve(handler());
        if (this.#isFulfilled) enqueue(reaction);
        else this.#reactions.push(reaction);
      });
    }

    finally(handler) {
      return this.then(() => ModelPromise.resolve(handler()).then(() => {}));
    }

    static resolve(value) {
      return value instanceof ModelPromise ? value : new ModelPromise((resolve) => resolve());
    }

    static all(inputs) {
      let left = inputs.length;
      return new ModelPromise((resolve) => {
        for (const input of inputs) input.then(() => --left === 0 && resolve());
      });
    }

    static race(inputs) {
      return new ModelPromise((resolve) => {
        for (const input of inputs) input.then(resolve);
      });
    }
  }

  /** Calls a generator function as if it were an async one, with `yield` for `await`. */
  const call = (generator) =>
    new ModelPromise((resolve) => {
      const steps = generator();
      (function resume() {
        const { done, value } = steps.next();
        if (done) resolve(value);
        else ModelPromise.resolve(value).then(resume);
      })();
    });

  /** `events.once` is an async function that returns a promise. */
  const once = (emitter, name) =>
    new ModelPromise((adopt) => adopt(new ModelPromise((resolve) => emitter.once(name, resolve))));

  return { Promise: ModelPromise, call, once };
}

module.exports = { promisesOn };
