'use strict';
// Children and workers inherit a preload's flag, and look for its file from their own folder. This
// makes sure that they find it, and learn what their parent knows. Every Node from 12 on runs it.
//
// A child may be given any environment, so the facts travel in the flag itself, as a folder that
// the path enters and leaves again: lib/@folder=%2Fapp%2Ftraces,verdict=12ab/../register.js.

const path = require('path');

const FACTS = /\/@([^/]*)\/\.\.\/register\.js/;
const FLAG = /^(-r|--require|--import)(=(.*))?$/s;
const WORD = /(?:"(?:\\.|[^"\\])*"|[^ "])+/gs;
const SEARCH_PATH = path.join(__dirname, 'search-path');

/**
 * The LOOPTRACE_ variables of the parent, and:
 * - `folder`, where the tree's traces go;
 * - `notices`, the file from which the command prints;
 * - `parent`, its pid and the name of its script;
 * - `verdict`, of the self-test;
 * - `hasComplained`, if a parent has said that it is not recording.
 * @typedef {Record<string, string | undefined>} Facts
 * @typedef {import('../hooks/internals').Internals} Internals
 */

/** @returns {Facts} */
function inherited() {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const [, list] = FACTS.exec(flags) || [];
  const pairs = list ? list.split(',') : [];
  return Object.fromEntries(pairs.map((pair) => pair.split('=').map(decodeURIComponent)));
}

/**
 * Leaves nothing that a shell would act on, since programs join `execArgv` into commands.
 * @param {string} text
 */
const encoded = (text) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);

/**
 * @param {string} file a path or a URL
 * @param {Facts} facts
 */
function withFacts(file, facts) {
  const pairs = Object.entries(facts).flatMap(([name, value]) =>
    value ? `${name}=${encoded(value)}` : [],
  );
  return pairs.length === 0
    ? file
    : `${path.dirname(file)}/@${pairs.join(',')}/../${path.basename(file)}`;
}

/**
 * As NODE_OPTIONS wants it.
 * @param {string} word
 */
const quoted = (word) => `"${word.replace(/["\\]/g, '\\$&')}"`;

/**
 * The arguments in a value of NODE_OPTIONS.
 * @param {string} options
 */
const wordsOf = (options) =>
  (options.match(WORD) || []).map((word) =>
    word.replace(/"((?:\\.|[^"\\])*)"/gs, (_, inside) => inside.replace(/\\(.)/gs, '$1')),
  );

/**
 * @param {string} specifier
 * @param {string} entry
 */
function leadsTo(specifier, entry) {
  try {
    const file = specifier.startsWith('file:')
      ? require('url').fileURLToPath(specifier)
      : specifier;
    if (path.basename(file, '.js') !== path.basename(entry, '.js')) return false;
    if (path.resolve(file) === entry) return true;
    const { createRequire } = Object(module).constructor;
    return createRequire(path.resolve('[preload]')).resolve(file) === entry;
  } catch {
    return false;
  }
}

/**
 * Node's arguments, with each preload of `entry` named so that it is found from anywhere.
 * @param {string[]} words
 * @param {string} entry
 * @param {Facts} facts
 * @param {Set<string>} spellings gains the names that they had
 */
function anchored(words, entry, facts, spellings) {
  return words.map((word, index) => {
    const isOperand = FLAG.test(words[index - 1]) && !words[index - 1].includes('=');
    const [, flag, , specifier] = isOperand
      ? ['', words[index - 1], '', word]
      : FLAG.exec(word) || [];
    if (specifier === undefined || !leadsTo(specifier, entry)) return word;
    spellings.add(specifier);
    const file = flag === '--import' ? require('url').pathToFileURL(entry).href : entry;
    return (isOperand ? '' : `${flag}=`) + withFacts(file, facts);
  });
}

/** @param {NodeJS.ProcessEnv} env */
function extendSearchPath(env) {
  const folders = (env.NODE_PATH || '').split(path.delimiter).filter(Boolean);
  if (!folders.includes(SEARCH_PATH))
    env.NODE_PATH = [...folders, SEARCH_PATH].join(path.delimiter);
}

/**
 * A worker takes its flags from Node's C++, where they cannot be changed. It does read NODE_PATH.
 * @param {Internals} [internals]
 */
function surviveChdir(internals) {
  // A worker's `chdir` is a stub, and it does not hear of the main thread's.
  let hasMoved = 'disabled' in process.chdir;
  function onMove() {
    hasMoved = true;
    extendSearchPath(process.env);
  }
  // A proxy with no trap adds no stack frame, and is asked for its trap at each call.
  if (hasMoved) onMove();
  else
    process.chdir = new Proxy(process.chdir, Object.defineProperty({}, 'apply', { get: onMove }));

  if (!internals) return;
  // Node's own copy of a worker's `env` option is the second argument of the native class.
  const binding = internals.bindings.worker;
  binding.Worker = new Proxy(binding.Worker, {
    construct(Worker, args) {
      if (hasMoved && args[1]) extendSearchPath(args[1]);
      return new Worker(...args);
    },
  });
}

/**
 * @param {string} entry the file that is being preloaded
 * @param {Facts} [facts]
 * @param {Internals} [internals] if this Node's may be touched
 */
function handOn(entry, facts = {}, internals) {
  /** @type {Set<string>} */
  const spellings = new Set();
  const { env, execArgv } = process;
  execArgv.splice(0, execArgv.length, ...anchored(execArgv, entry, facts, spellings));

  const options = env.NODE_OPTIONS || '';
  const words = wordsOf(options);
  const changed = anchored(words, entry, facts, spellings);
  let index = -1;
  const next = (/** @type {string} */ word) =>
    changed[++index] === words[index] ? word : quoted(changed[index]);
  if (options !== '') env.NODE_OPTIONS = options.replace(WORD, next);

  if ([...spellings].some((specifier) => specifier.startsWith('looptrace/')))
    surviveChdir(internals);
}

module.exports = { handOn, inherited, quoted, withFacts, wordsOf };
