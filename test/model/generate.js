'use strict';
// Writes programs that nest timeouts, I/O, immediates, ticks and microtasks, and tie them together
// with promises. Every mark runs exactly once, and each callback is named for its first mark.

const { randomSource } = require('./random');

const DELAYS = [0, 1, 2, 2, 4];
const MAX_DEPTH = 4;
const QUEUE = {
  timeout: (fn, random) => `setTimeout(${fn}, ${random.pick(DELAYS)})`,
  io: (fn) => `io(${fn})`,
  immediate: (fn) => `setImmediate(${fn})`,
  tick: (fn) => `nextTick(${fn})`,
  microtask: (fn) => `queueMicrotask(${fn})`,
};

const indent = (lines) => lines.join('\n').replace(/^/gm, '  ');

class Writer {
  labels = [];
  #promises = 0;
  #size;
  #random;
  #kinds;

  constructor(seed) {
    const random = randomSource(seed);
    this.#random = random;
    this.#size = 8 + random.below(16);
    // Leaving kinds out makes the rarer meetings of the others common.
    const kinds = Object.keys(QUEUE).filter(() => random.chance(0.75));
    this.#kinds = kinds.length > 0 ? kinds : Object.keys(QUEUE);
  }

  /** `scope` lists the promises that code here may wait for. None of them waits for this code. */
  #block(depth, scope) {
    const label = `m${this.labels.length}`;
    this.labels.push(label);
    const lines = [`mark('${label}');`];
    let count = depth === 0 ? 3 + this.#random.below(3) : this.#random.below(MAX_DEPTH + 1 - depth);
    for (; count > 0 && this.labels.length < this.#size + (depth === 0 ? 8 : 0); count--)
      lines.push(this.#statement(depth + 1, scope));
    return lines;
  }

  #callback(depth, scope, lastLine) {
    const name = `m${this.labels.length}`;
    const lines = this.#block(depth, [...scope]).concat(lastLine ?? []);
    return `function ${name}() {\n${indent(lines)}\n}`;
  }

  work(depth, scope, lastLine, kinds = this.#kinds) {
    return QUEUE[this.#random.pick(kinds)](this.#callback(depth, scope, lastLine), this.#random);
  }

  #promise(scope) {
    const random = this.#random;
    if (scope.length === 0 || random.chance(0.15)) return 'Promise.resolve()';
    if (scope.length === 1 || random.chance(0.6)) return random.pick(scope);
    const inputs = Array.from({ length: 2 + random.below(2) }, () => random.pick(scope));
    return `Promise.${random.pick(['all', 'race'])}([${inputs.join(', ')}])`;
  }

  #asyncCall(depth, scope) {
    const inner = [...scope];
    const lines = [];
    for (let awaits = 1 + this.#random.below(2); awaits > 0; awaits--) {
      lines.push(`await ${this.#random.chance(0.25) ? 'null' : this.#promise(inner)};`);
      lines.push(...this.#block(depth, inner));
    }
    return `call(async function () {\n${indent(lines)}\n})`;
  }

  #reaction(depth, scope) {
    const method = this.#random.chance(0.85) ? 'then' : 'finally';
    const result = this.#random.chance(0.25) ? `return ${this.#promise(scope)};` : undefined;
    return `${this.#promise(scope)}.${method}(${this.#callback(depth, scope, result)})`;
  }

  #statement(depth, scope) {
    if (this.#random.chance(0.4)) return `${this.work(depth, scope)};`;
    const settledByWork = () =>
      `new Promise((resolve) => ${this.work(depth, scope, 'resolve();')})`;
    const value = this.#random.pick([
      settledByWork,
      settledByWork,
      () => this.#reaction(depth, scope),
      () => this.#asyncCall(depth, scope),
    ])();
    const name = `p${this.#promises++}`;
    scope.push(name);
    return `const ${name} = ${value};`;
  }
}

/** The names that a program's source expects to be given. */
const PARAMETERS = [
  'mark',
  'setTimeout',
  'io',
  'setImmediate',
  'nextTick',
  'queueMicrotask',
  'Promise',
  'call',
];

function generate(seed) {
  const writer = new Writer(seed);
  const source = `${writer.work(0, [], undefined, Object.keys(QUEUE))};`;
  return { source, labels: writer.labels };
}

module.exports = { generate, PARAMETERS };
