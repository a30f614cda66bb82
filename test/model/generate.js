'use strict';
// Writes programs that nest timeouts, I/O, immediates, ticks and microtasks, and tie them together
// with promises and with the patterns of features.js. Every mark runs exactly once, and each
// callback is named for its first mark.

const { FEATURES } = require('./features');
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

const RACING_KINDS = ['timeout', 'io', 'immediate'];

const braces = (lines) => `{\n${lines.join('\n').replace(/^/gm, '  ')}\n}`;

class Writer {
  labels = [];
  #names = 0;
  #size;
  #random;
  #kinds;
  #features;

  constructor(seed, features) {
    const random = randomSource(seed);
    this.#random = random;
    this.#features = features;
    // Each pattern adds marks of its own, and the pairs to judge grow with the square.
    this.#size = features.length > 0 ? 4 + random.below(10) : 8 + random.below(16);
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
    // The outermost block uses each of the program's features, whatever the size.
    const owed = depth === 0 ? [...this.#features] : [];
    for (; count > 0 && this.labels.length < this.#size + (depth === 0 ? 8 : 0); count--) {
      if (owed.length > 0 && this.#random.chance(0.5))
        lines.push(this.#pattern(owed.pop(), depth + 1, scope));
      else lines.push(this.#statement(depth + 1, scope));
    }
    return lines.concat(owed.map((feature) => this.#pattern(feature, depth + 1, scope)));
  }

  #callback(depth, scope, lastLines = [], parameter = '') {
    const name = `m${this.labels.length}`;
    const lines = this.#block(depth, [...scope]).concat(lastLines);
    return `function ${name}(${parameter}) ${braces(lines)}`;
  }

  work(depth, scope, lastLines, kinds = this.#kinds) {
    return QUEUE[this.#random.pick(kinds)](this.#callback(depth, scope, lastLines), this.#random);
  }

  /** A statement that leads, by one step or several, to a callback that ends with `lines`. */
  #eventually(depth, scope, lines) {
    const random = this.#random;
    if (random.chance(0.15))
      return `${this.work(depth, scope, this.#eventually(depth + 1, scope, lines))};`;
    if (scope.length > 0 && random.chance(0.15))
      return `${this.#promise(scope)}.then(${this.#callback(depth, scope, lines)});`;
    return `${this.work(depth, scope, lines, random.chance(0.7) ? RACING_KINDS : this.#kinds)};`;
  }

  #settledByWork(depth, scope) {
    return `new Promise((resolve) => ${this.work(depth, scope, 'resolve();')})`;
  }

  #promise(scope) {
    const random = this.#random;
    if (scope.length === 0 || random.chance(0.15)) return 'Promise.resolve()';
    if (scope.length === 1 || random.chance(0.6)) return random.pick(scope);
    const inputs = Array.from({ length: 2 + random.below(2) }, () => random.pick(scope));
    return `Promise.${random.pick(['all', 'race'])}([${inputs.join(', ')}])`;
  }

  #asyncCall(depth, scope, awaits, lastLines = []) {
    const inner = [...scope];
    const lines = [];
    for (let left = awaits; left > 0; left--) {
      lines.push(`await ${this.#random.chance(0.25) ? 'null' : this.#promise(inner)};`);
      lines.push(...this.#block(depth, inner));
    }
    return `call(async function () ${braces(lines.concat(lastLines))})`;
  }

  #reaction(depth, scope) {
    const method = this.#random.chance(0.85) ? 'then' : 'finally';
    const result = this.#random.chance(0.25) ? `return ${this.#promise(scope)};` : undefined;
    return `${this.#promise(scope)}.${method}(${this.#callback(depth, scope, result)})`;
  }

  #declare(scope, value) {
    const name = `p${this.#names++}`;
    scope.push(name);
    return { name, statement: `const ${name} = ${value};` };
  }

  /** What a pattern of features.js writes with. */
  #place(depth, scope) {
    const random = this.#random;
    const adopts = this.#features.includes('adoption');
    return {
      random,
      braces,
      name: (prefix) => `${prefix}${this.#names++}`,
      delay: () => random.pick(DELAYS),
      promise: () => this.#promise(scope),
      /** An argument for `resolve`. */
      resolution: () => (adopts && random.chance(0.4) ? this.#promise(scope) : ''),
      callback: (lastLines, parameter) => this.#callback(depth + 1, scope, lastLines, parameter),
      eventually: (lines) => this.#eventually(depth + 1, scope, lines),
      settledByWork: () => this.#settledByWork(depth + 1, scope),
      asyncCall: (awaits, lastLines) => this.#asyncCall(depth + 1, scope, awaits, lastLines),
      declare: (value) => this.#declare(scope, value),
      /** Declares a promise, with a reaction that shows when it settled. */
      observed: (value) => {
        const { name, statement } = this.#declare(scope, value);
        return [statement, `${name}.then(${this.#callback(depth + 1, scope)});`];
      },
    };
  }

  #pattern(feature, depth, scope) {
    return FEATURES[feature].write(this.#place(depth, scope)).join('\n');
  }

  #statement(depth, scope) {
    if (this.#features.length > 0 && this.#random.chance(0.08))
      return this.#pattern(this.#random.pick(this.#features), depth, scope);
    if (this.#random.chance(0.4)) return `${this.work(depth, scope)};`;
    const settledByWork = () => this.#settledByWork(depth, scope);
    const value = this.#random.pick([
      settledByWork,
      settledByWork,
      () => this.#reaction(depth, scope),
      () => this.#asyncCall(depth, scope, 1 + this.#random.below(2)),
    ])();
    return this.#declare(scope, value).statement;
  }
}

/** The names that a program's source expects to be given. */
const PARAMETERS = [
  'mark',
  'step',
  'setTimeout',
  'clearTimeout',
  'io',
  'setImmediate',
  'nextTick',
  'queueMicrotask',
  'Promise',
  'call',
  'EventEmitter',
  'once',
  'Readable',
  'PassThrough',
  'Writable',
];

/** Seeds take these in turn, so a short run covers them all. Most name their only feature. */
const FAMILIES = ['plain', 'mixed', ...Object.keys(FEATURES), 'plain', 'mixed'];

function featuresOf(family, seed) {
  if (family === 'plain') return [];
  if (family !== 'mixed') return [family];
  const random = randomSource(`features ${seed}`);
  const draw = () => random.pick(Object.keys(FEATURES));
  return [...new Set(Array.from({ length: 2 + random.below(2) }, draw))];
}

function generate(seed) {
  const family = FAMILIES[seed % FAMILIES.length];
  const features = featuresOf(family, seed);
  const writer = new Writer(seed, features);
  const source = `${writer.work(0, [], undefined, Object.keys(QUEUE))};`;
  return {
    source,
    labels: writer.labels,
    family,
    features,
    runsInModel: features.every((name) => FEATURES[name].runsInModel),
    replays: features.every((name) => FEATURES[name].replays),
  };
}

module.exports = { FAMILIES, generate, PARAMETERS };
