'use strict';
// Every row of the table in docs/wrong-order.md. `a` and `b` are marks, and `a` is queued first.

const assert = require('node:assert/strict');
const { describe, it } = require('node:test');
const { cli, evaluate, scratch, startNode } = require('../support/run');

const PRELUDE = `
  const { execFile } = require('node:child_process');
  const fs = require('node:fs');
  const looptrace = require('looptrace');
  const recorder = looptrace.start({ detail: 'stacks' });
  const a = () => looptrace.mark('a');
  const b = () => looptrace.mark('b');
  const io = (fn) => fs.stat(__filename, fn);
  const promise = (fn) => Promise.resolve().then(fn);
  const promised = (queue, fn) => new Promise((resolve) => queue(() => resolve(fn?.())));
  const tick = process.nextTick;
  const net = require('node:net');
  const serve = (onPeer, onConnect) => {
    const server = net.createServer((peer) => onPeer(peer, server.close()));
    server.listen(0, '127.0.0.1', () => {
      const client = net.connect(server.address().port, '127.0.0.1', () => onConnect(client));
    });
  };
  const lines = (onLine, send = (client) => client.end('1\\n2\\n').resume()) =>
    serve((peer) => require('node:readline').createInterface(peer).on('line', (line) => onLine(line, peer)), send);
  const linesApart = (onLine) =>
    lines(
      (line, peer) => onLine(line, peer.write('more')),
      (client) => client.once('data', () => client.end('2\\n')).write('1\\n'),
    );
  const note = (line) => looptrace.mark(line === '2' ? 'b' : 'other');
  process.on('exit', () => console.log(JSON.stringify(recorder.stop().why('a', 'b'))));`;

const from = (queue, code) => `${queue}(() => { ${code} });`;
const BOTH = 'setTimeout(a); setImmediate(b);';

// The program, the label that must come first or else the verdict, and what the answer must say.
const TABLE = {
  'a promise and a tick, from a callback': [from('setImmediate', 'promise(a); tick(b);'), 'b'],
  'a promise and a tick, from the main script': ['promise(a); tick(b);', 'b'],
  'a tick and a promise, from a microtask': [from('queueMicrotask', 'tick(a); promise(b);'), 'b'],
  'two ticks': ['tick(a); tick(b);', 'a'],
  'two microtasks': ['queueMicrotask(a); promise(b);', 'a'],
  'two immediates': ['setImmediate(a); setImmediate(b);', 'a'],
  'two timers of one delay': ['setTimeout(a, 5); setTimeout(b, 5);', 'a'],
  'two timers, of 0 and 1 ms': ['setTimeout(a, 1); setTimeout(b, 0);', 'a'],
  'a timer and a tick': [from('io', 'setTimeout(a); tick(b);'), 'b'],
  'a timer and a microtask': [from('setTimeout', 'setTimeout(a); promise(b);'), 'b'],
  'an immediate and a tick': [from('setImmediate', 'setImmediate(a); tick(b);'), 'b'],
  'an immediate and a microtask': ['setImmediate(a); queueMicrotask(b);', 'b'],
  'a timeout and an immediate, from an fs callback': [from('io', BOTH), 'b'],
  'a timeout and an immediate, from a timer': [from('setTimeout', BOTH), 'b'],
  'a timeout and an immediate, from the main script': [BOTH, 'race'],
  'a timeout and an immediate, from an immediate': [from('setImmediate', BOTH), 'race'],
  'a timeout and an immediate, from a close callback': [
    `const server = require('node:net').createServer((peer) => {
      server.close();
      peer.on('close', () => { ${BOTH} }).destroy();
    });
    server.listen(0, '127.0.0.1', () => require('node:net').connect(server.address().port, '127.0.0.1').resume());`,
    'race',
  ],
  "a timeout and an immediate, from execFile's callback": [
    `execFile('true', () => { ${BOTH} });`,
    'race',
  ],
  "a timeout and an immediate, from execFile's callback when it runs in poll": [
    `execFile('sh', ['-c', 'exec >&- 2>&-; sleep 0.1'], () => { ${BOTH} });`,
    'race',
  ],
  'timers of 10 and 20 ms': ['setTimeout(a, 10); setTimeout(b, 20);', 'race'],
  'a timer and an fs call': [
    'io(a); setTimeout(b, 30);',
    'race',
    /^(?!.*two I\/O)(?=.*fs completion a)(?=.*30 ms timer b).* raced /m,
  ],
  'two fs calls': ['io(a); io(b);', 'race'],
  'an fs call and an immediate': ['io(a); setImmediate(b);', 'race'],
  'an immediate and an fs call, from an fs callback': [
    from('io', 'setImmediate(a); io(b);'),
    'race',
  ],
  'a reaction to a pending promise, and a later one to a settled promise': [
    'promised(queueMicrotask).then(a); promise(b);',
    'b',
  ],
  'the first input of Promise.all, and the code that waits for it': [
    'Promise.all([promised(tick, a), promised(io), promised(setTimeout)]).then(b);',
    'a',
  ],
  'an input of Promise.all that need not be last, and the code that waits for it': [
    'Promise.all([promised(setImmediate, a), promised((fn) => setTimeout(fn, 20))]).then(b);',
    'a',
  ],
  'the winner of Promise.race, and the code that waits for it': [
    'Promise.race([promised(io, a), promised(io)]).then(b);',
    'race',
  ],
  'the winner of Promise.race against a deadline that is cleared, and the code that waits': [
    `let deadline;
    const late = promised((fn) => { deadline = setTimeout(fn, 60_000); });
    Promise.race([promised(io, a), late]).then(() => b(clearTimeout(deadline)));`,
    'unknown',
    /never settled/,
  ],
  'the certain winner of Promise.race, and the code that waits for it': [
    'Promise.race([promised(io), promised(tick, a)]).then(b);',
    'a',
  ],
  'the winner of Promise.race, and a loser that waits for it': [
    `let lose;
    Promise.race([promised(io), new Promise((resolve) => { lose = resolve; })]).then(() => {
      a();
      lose();
      setImmediate(b);
    });`,
    'a',
  ],
  'two marks with 20,000 rounds of Promise.all between them': [
    '(async () => { a(); for (let i = 0; i < 20_000; i++) await Promise.all([1, 2]); b(); })();',
    'a',
  ],
  'a second line, and an immediate queued for the first in the same callback': [
    "lines((line) => { note(line); if (line === '1') setImmediate(a); });",
    'unknown',
  ],
  'a second line, and an immediate queued for the first in an earlier callback': [
    "linesApart((line) => { note(line); if (line === '1') setImmediate(a); });",
    'unknown',
  ],
  'a tick queued for the first line, and a second that is sent in answer': [
    "linesApart((line) => { note(line); if (line === '1') tick(a); });",
    'a',
  ],
  'a line, and an immediate queued for that line, among several': [
    "lines((line) => { setImmediate(() => line === '2' && a()); note(line); });",
    'b',
  ],
  'a timeout and an immediate, from a socket that delivers once': [
    `serve((peer) => peer.on('data', () => { ${BOTH} }), (client) => client.end('1'));`,
    'b',
  ],
  'a promise and a tick, from an HTTP handler': [
    `const http = require('node:http');
    const server = http.createServer((request, response) => {
      promise(a);
      tick(b);
      response.end(() => server.close());
    });
    server.listen(0, '127.0.0.1', () =>
      http.get({ host: '127.0.0.1', port: server.address().port, agent: false }, (r) => r.resume()));`,
    'b',
  ],
  'two reads of one socket': ["linesApart((line) => (line === '1' ? a() : b()));", 'a'],
  "a read, and the socket's close": [
    "serve((peer) => peer.on('data', a).on('close', b), (client) => client.end('1'));",
    'a',
  ],
  "a connect, and its socket's read": [
    "serve((peer) => peer.end('1'), (client) => a(client.on('data', b)));",
    'a',
  ],
  "a server's read, and the client's read of the reply": [
    "serve((peer) => peer.on('data', () => a(peer.end('2'))), (client) => client.on('data', b).write('1'));",
    'a',
    /Both ends of the connection/,
  ],
  "two handlers of one of Node's promises, attached in a fixed order": [
    'const p = fs.promises.stat(__filename); p.then(a); setTimeout(() => p.then(b), 30);',
    'a',
    /order in which they were attached/,
  ],
  'handlers of two promises that one callback settles': [
    `const settlers = [];
    const [p, q] = [1, 2].map(() => new Promise((resolve) => settlers.push(resolve)));
    setTimeout(() => settlers.forEach((resolve) => resolve()));
    q.then(a);
    setTimeout(() => p.then(b), 30);`,
    'unknown',
  ],
  'one of two fs calls in a Promise.all, and the code that waits for both': [
    'Promise.all([promised(io).then(a), promised(io)]).then(b);',
    'a',
    /Promise.all waits for every input/,
  ],
  'two marks on either side of an aborted drain': [
    `process.on('uncaughtException', () => {});
    setImmediate(() => { tick(a); tick(() => { throw new Error('thrown'); }); tick(b); });`,
    'unknown',
  ],
};

describe('why gives the verdict on', { concurrency: 2 }, () => {
  for (const [pair, [source, expected, reason]] of Object.entries(TABLE)) {
    it(pair, async () => {
      const cwd = scratch({ 'app.js': `${PRELUDE}\n${source}` });
      const { stdout, stderr } = await startNode(['app.js'], { cwd }).done;
      assert.equal(stderr, '');
      const { first, verdict, explanation } = JSON.parse(stdout);
      assert.equal(verdict === 'guaranteed' ? first : verdict, expected, explanation);
      if (reason) assert.match(explanation, reason);
    });
  }
});

it('looptrace why says that two marks are in different threads, and which was first', () => {
  const cwd = scratch({
    'app.js': `const { Worker, isMainThread } = require('node:worker_threads');
      if (isMainThread) new Worker(__filename).on('exit', () => console.log('joined'));
      else console.log('working');`,
  });
  cli(['app.js'], { cwd });
  const { status, stdout, stderr } = cli(['why', '.looptrace', 'joined', 'working'], { cwd });
  assert.equal(status, 0, stderr);
  assert.match(stdout, /^.working. ran [\d.]+ ms before .joined..*worker 1.*different threads/s);
});

it('a recording that starts inside an fs callback knows that the immediate comes first', () => {
  const program = (before) => `const { mark, record, start } = require('looptrace');
    ${before}
    require('node:fs').stat('.', async () => {
      const trace = await record(() => {
        setTimeout(() => mark('timer'));
        setImmediate(() => mark('immediate'));
      });
      console.log(JSON.stringify(trace.why('immediate', 'timer')));
    });`;
  for (const before of ['', 'start();']) {
    const { verdict, explanation } = evaluate(program(before));
    assert.equal(verdict, 'guaranteed', explanation);
    assert.match(explanation, /for the path that the code took/);
  }
});
