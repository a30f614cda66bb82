'use strict';
// Runs programs in real Node processes, each in a scratch folder of its own.

const { spawn, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const ROOT = path.resolve(__dirname, '../..');
const CLI = path.join(ROOT, 'lib/cli/main.js');
const REGISTER = path.join(ROOT, 'lib/register.js');
const TIME_LIMIT = 60_000;

const scratchRoot = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'looptrace-test-')));
process.on('exit', () => fs.rmSync(scratchRoot, { recursive: true, force: true }));

/** A new folder that holds `files`, and in which `require('looptrace')` finds this checkout. */
function scratch(files = {}) {
  const folder = fs.mkdtempSync(path.join(scratchRoot, 'case-'));
  fs.mkdirSync(path.join(folder, 'node_modules'));
  fs.symlinkSync(ROOT, path.join(folder, 'node_modules/looptrace'));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

function environment(extra) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(LOOPTRACE_|NODE_TEST_|FORCE_COLOR|NO_COLOR)/.test(name),
  );
  return { ...Object.fromEntries(inherited), ...extra };
}

/** Runs this Node with `args` to its end. */
function node(args, { env, cwd = scratch(), ...options } = {}) {
  const limits = { timeout: TIME_LIMIT, killSignal: 'SIGKILL', maxBuffer: 2 ** 28 };
  const all = { encoding: 'utf8', ...limits, ...options, cwd, env: environment(env) };
  return { ...spawnSync(process.execPath, args, all), cwd };
}

/** Starts this Node with `args`. `done` resolves with what `node` would return. */
function startNode(args, { env, cwd = scratch(), ...options } = {}) {
  const all = { timeout: TIME_LIMIT, killSignal: 'SIGKILL', ...options, cwd };
  const child = spawn(process.execPath, args, { ...all, env: environment(env) });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream]?.setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  const done = new Promise((resolve) => {
    child.on('close', (status, signal) => resolve({ ...output, status, signal, cwd }));
  });
  /** Resolves with the match once the stream has printed `pattern`. */
  const printed = (pattern, stream = 'stdout') =>
    new Promise((resolve, reject) => {
      const check = () => pattern.test(output[stream]) && resolve(pattern.exec(output[stream]));
      check();
      child[stream].on('data', check);
      done.then(() => reject(new Error(`it never printed ${pattern}:\n${output.stderr}`)));
    });
  return { child, cwd, done, printed };
}

/** Runs `source` as the file `name`. */
function runSource(source, { name = 'app.js', flags = [], ...options } = {}) {
  return node([...flags, name], { cwd: scratch({ [name]: source }), ...options });
}

/** Runs `source`, which must succeed and print one JSON value. */
function evaluate(source, options) {
  const { status, signal, stdout, stderr } = runSource(source, options);
  if (status !== 0) throw new Error(`it ended with ${signal ?? status}:\n${stderr}`);
  return JSON.parse(stdout);
}

/** Runs the `looptrace` command. */
const cli = (args, options) => node([CLI, ...args], options);

/** The trace files under a folder, oldest first. */
function traceFiles(folder) {
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .sort((a, b) => a.name.localeCompare(b.name))
    .flatMap((entry) => {
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) return traceFiles(file);
      return entry.name.endsWith('.looptrace') ? [file] : [];
    });
}

module.exports = {
  CLI,
  REGISTER,
  ROOT,
  cli,
  evaluate,
  node,
  runSource,
  scratch,
  startNode,
  traceFiles,
};
