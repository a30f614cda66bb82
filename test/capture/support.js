'use strict';
// Runs service.js under the preload and under load, on loopback.

const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { load } = require('../..');
const { CLI, REGISTER, startNode, traceFiles } = require('../support/run');

const SERVICE = path.join(__dirname, 'service.js');
const CONNECTIONS = 4;

/** The line of service.js that has this comment. */
const lineOf = (comment) =>
  fs
    .readFileSync(SERVICE, 'utf8')
    .split('\n')
    .findIndex((line) => line.endsWith(`// ${comment}`)) + 1;

/** Starts `looptrace capture` on the folder of a process that the tests started. */
function capture({ cwd }, ...flags) {
  const run = startNode([CLI, 'capture', 'traces', '-o', 'out.looptrace', ...flags], { cwd });
  return {
    ...run,
    begun: () => run.printed(/capturing/, 'stderr'),
    trace: () => run.done.then(() => load(`${cwd}/out.looptrace`)),
  };
}

/** The load goes on until the result is disposed of, or the service dies. */
async function loadedService({ flags = [], env, timeout, isIdle = false } = {}) {
  const run = startNode([...flags, '-r', REGISTER, SERVICE], {
    env: { LOOPTRACE_DIR: 'traces', ...env },
    ...(timeout && { timeout }),
  });
  const [port] = await run.printed(/\d+/);
  const request = (route, agent) =>
    new Promise((resolve, reject) => {
      const read = (response) => resolve(text(response));
      http.get({ host: '127.0.0.1', port, agent, path: route }, read).on('error', reject);
    });

  const agent = new http.Agent({ keepAlive: true });
  const counts = { answered: 0, lost: 0 };
  const round = () => Promise.all(Array.from({ length: CONNECTIONS }, () => request('/', agent)));
  await round();
  let isOver = isIdle;
  (async () => {
    while (!isOver) counts.answered += (await round()).length;
  })().catch(() => counts.lost++);

  return {
    ...run,
    counts,
    get: (route, via = false) => request(route, via),
    ring: () => load(traceFiles(`${run.cwd}/traces`)[0]),
    async [Symbol.asyncDispose]() {
      isOver = true;
      run.child.kill('SIGKILL');
      await run.done;
      agent.destroy();
    },
  };
}

module.exports = { CONNECTIONS, SERVICE, capture, lineOf, loadedService };
