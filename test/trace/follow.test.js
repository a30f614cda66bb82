'use strict';
// Following a request gives exactly its own marks, and leads from a wrong line to a lost update.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { load } = require('../..');
const { REGISTER, ROOT, cli, evaluate, runSource, scratch, traceFiles } = require('../support/run');

const dependency = (name) => `require(${JSON.stringify(path.join(ROOT, 'node_modules', name))})`;

// Like a database's client: one socket, opened by the first to ask, and answers in order.
const SERVICE = `const net = require('node:net'), http = require('node:http');
  const { AsyncLocalStorage } = require('node:async_hooks');
  const { mark, start } = require('looptrace');
  const recorder = start({ detail: process.env.DETAIL, bufferSize: '32MB' });
  const storage = new AsyncLocalStorage(), claims = [], asked = [];
  let count = 0, socket;
  function note(what) {
    const label = what + ' ' + ++count;
    storage.getStore().push(label);
    mark(label);
  }
  net.createServer((peer) => peer.pipe(peer)).listen('db.sock');
  function query() {
    socket ??= net.connect('db.sock').on('data', ({ length }) => asked.splice(0, length).forEach((done) => done()));
    socket.write('?');
    return new Promise((done) => asked.push(done));
  }
  const pool = ${dependency('generic-pool')}.createPool({ create: async () => ({}), destroy() {} }, { max: 3 });
  const lock = new (${dependency('async-mutex')}.Mutex)();
  const app = ${dependency('fastify')}();
  app.addHook('onRequest', (_, __, done) => storage.run(claims[claims.push([]) - 1], () => { note('start'); done(); }));
  app.all('/', async function handler() {
    note('handler');
    await Promise.all([query().then(() => note('first')), query()]);
    const resource = await pool.acquire();
    note('acquired');
    await query();
    pool.release(resource);
    await lock.runExclusive(async () => { await query(); note('locked'); });
    await new Promise((done) => setTimeout(() => done(note('timer')), count % 3));
    setImmediate(() => note('afterwards'));
    return 'ok';
  });
  app.listen({ path: 'app.sock' }).then(async () => {
    const agent = new http.Agent({ keepAlive: true, maxSockets: 120 });
    await Promise.all(Array.from({ length: 200 }, (_, i) => new Promise((done) => {
      const options = { socketPath: 'app.sock', agent, method: i % 2 ? 'POST' : 'GET', headers: { 'content-type': 'text/plain' } };
      const request = http.request(options, (reply) => reply.resume().on('end', done));
      if (i % 2) request.write('a');
      setTimeout(() => request.end(), i % 5);
    })));
    await new Promise(setImmediate);
    const trace = recorder.stop();
    const followed = claims.map((labels) => Array.from(trace.follow(labels.at(-1)).marks(), ({ label }) => label));
    require('node:fs').writeFileSync('out.json', JSON.stringify({ claims, followed }));
    process.exit();
  });`;

for (const detail of ['tasks', 'stacks']) {
  test(`each of 200 requests has the marks that its async context claims, at ${detail} detail`, () => {
    const { cwd, stderr } = runSource(SERVICE, { env: { DETAIL: detail } });
    assert.equal(stderr, '');
    const { claims, followed } = JSON.parse(fs.readFileSync(`${cwd}/out.json`, 'utf8'));
    assert.deepEqual([claims.length, claims.flat().length], [200, 1400]);
    assert.deepEqual(followed, claims);
  });
}

test("two commands lead from the manual's wrong balance to its two lines and the other request", () => {
  const cwd = scratch({ 'bank.js': fs.readFileSync(`${ROOT}/docs/examples/bank.js`, 'utf8') });
  const run = (...args) => cli(args, { cwd });
  const { stdout, stderr } = run('bank.js');
  const [first, second] = stdout.match(/^a20 has \d+$/gm);
  const [, listed] =
    /^50 requests, slowest first\n.* POST \/credit #\d+ 200 +looptrace (show .*)$/m.exec(stderr);
  assert.match(
    run(...listed.replaceAll("'", '').split(' ')).stdout,
    /^POST \/credit #\d+ answered 200/,
  );

  const story = run('show', '.looptrace', '--follow', second.slice(1)).stdout;
  const why = run('why', '.looptrace', first, second).stdout;
  assert.match(
    story,
    /while it waited at bank\.js:10, \d+ other calls? of credit passed that line/,
  );
  assert.match(story, /while it waited at bank\.js:11, \d+ other calls? of credit passed/);
  const [, other] = new RegExp(`most like it.* is (POST /credit #\\d+):\\n  > ${first}\\n`).exec(
    story,
  );
  assert.ok(why.includes(`"${first}" is of ${other}, and "${second}" of POST /credit #`), why);
  assert.match(
    why,
    /ms {2}credit resumes \(bank\.js:10\)\n(.*\n)*.* ms {10,}credit resumes \(bank\.js:11\)/,
  );
  assert.ok((story + why).split('\n').length < 40, story + why);

  const ambiguous = run('show', '.looptrace', '--follow', 'a20 has');
  assert.equal(ambiguous.status, 2);
  assert.match(ambiguous.stderr, /"a20 has" is part of 2 different lines/);
  const { callbacks } = JSON.parse(
    run('summary', '.looptrace', '--follow', second, '--json').stdout,
  )[0];
  assert.ok(callbacks.count > 0 && callbacks.count < 12, `${callbacks.count} callbacks`);
  const bytes = fs.readFileSync(traceFiles(`${cwd}/.looptrace`)[0]);
  assert.equal(bytes.includes('account='), false);
});

test('without console lines no path reaches the disk, and the handler names the request', () => {
  const { cwd } = runSource(
    `const server = require('node:http').createServer(function serve(_, reply) {
      require('looptrace').mark('served'); reply.end(); server.close(); });
    server.listen('app.sock', () => require('node:http').get({ socketPath: 'app.sock', path: '/private', agent: false }).on('response', (reply) => reply.resume()));`,
    { flags: ['-r', REGISTER], env: { LOOPTRACE_DIR: 'traces', LOOPTRACE_DETAIL: 'stacks' } },
  );
  const [file] = traceFiles(`${cwd}/traces`);
  assert.equal(fs.readFileSync(file).includes('/private'), false);
  const view = load(file).follow('served');
  assert.match(view.format(), /^the request #\d+ to serve \(app\.js:1\) answered after/);
  assert.equal([...view.events()].find(({ type }) => type === 'callback').name, 'serve');
});

test('each run of an interval, and each message, is a job', () => {
  const jobs = evaluate(`const { mark, start } = require('looptrace');
    const recorder = start({ detail: 'stacks' });
    async function job(name) {
      mark(name + ' begins');
      await require('node:timers/promises').setTimeout(20);
      mark(name + ' ends');
    }
    let runs = 0;
    const timer = setInterval(() => { job('run ' + ++runs); if (runs === 3) clearInterval(timer); }, 1);
    const { port1, port2 } = new MessageChannel();
    const client = new (require('node:events'))().on('response', job);
    port1.on('message', function onMessage(name) { client.emit('response', name); if (name === 'b') port1.close(); });
    port2.postMessage('a'); port2.postMessage('b');
    process.on('exit', () => {
      const trace = recorder.stop();
      const labelsOf = (name) => Array.from(trace.follow(name + ' ends').marks(), ({ label }) => label);
      console.log(JSON.stringify(['run 2', 'b'].map(labelsOf)));
    });`);
  assert.deepEqual(jobs, [
    ['run 2 begins', 'run 2 ends'],
    ['b begins', 'b ends'],
  ]);
});

test('the lines of pino and of stdout are marks, once each, where they were logged', () => {
  const cwd = scratch({
    'app.js': `const pino = ${dependency('pino')};
      for (const log of [pino(), pino(process.stderr)]) log.info('logged');
      pino({}, { write: (line) => setImmediate(() => process.stdout.write(line)) }).info('buffered');
      const mixing = { write: (line) => setImmediate(() => process.stdout.write(line + 'not its own\\n')) };
      pino({ crlf: true }, mixing).info('mixed');
      console.log('between');
      setImmediate(() => {
        console.log('said');
        process.stdout.write('written\\n');
        process.stderr.write(Buffer.from('bytes\\n'));
      });`,
  });
  cli(['--detail=drains', 'app.js'], { cwd });
  const marks = load(traceFiles(`${cwd}/.looptrace`)[0]).marks();
  assert.deepEqual(
    Array.from(
      marks,
      ({ label, phase }) => `${label.replace(/^{.*"msg":"(.*)"}$/, '$1')} ${phase}`,
    ),
    [
      'logged main',
      'logged main',
      'buffered main',
      'mixed main',
      'between main',
      'not its own check',
      'said check',
      'written check',
      'bytes check',
    ],
  );
});

test("pino's lines get the verdicts of the console's, and a command that tests them", () => {
  const cwd = scratch({
    'app.js': `const log = ${dependency('pino')}().child({ run: Math.random() });
      log.info('start');
      setTimeout(() => log.info('read'), 5);
      setTimeout(() => { log.info('a "write"'); process.nextTick(() => log.info('flush')); }, 40);`,
  });
  cli(['app.js'], { cwd });
  const why = (...parts) => cli(['why', '.looptrace', ...parts], { cwd }).stdout;
  assert.match(why('read', 'flush'), /that is a race[\s\S]*--flip read flush app\.js\n$/);
  assert.match(why('a "write"', 'flush'), /that order is guaranteed/);
});

test("a framework's slow step is a finding that names its request", () => {
  const cwd = scratch({
    'node_modules/framework.js': `function serialize(response) {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
        response.end();
      }
      module.exports = require('node:http').createServer((_, response) => Promise.resolve(response).then(serialize));`,
    'app.js': `const server = require('framework').listen(0, '127.0.0.1', () =>
      require('node:http').get({ host: '127.0.0.1', port: server.address().port, path: '/dump', agent: false }, (response) =>
        response.resume().on('end', () => server.close())));`,
  });
  cli(['app.js'], { cwd });
  assert.match(
    cli(['show', '.looptrace', '--follow', '/dump'], { cwd }).stdout,
    /^! the promise reaction serialize .*, which stems from GET \/dump #\d+, held the loop/m,
  );
});

test('slow handlers behind one middleware are each a finding, under their own line', () => {
  const cwd = scratch({
    'node_modules/later.js':
      'module.exports = (next) => setTimeout(function resume() { next(); });',
    'app.js': `const later = require('later');
      function report() { for (const end = Date.now() + 600; Date.now() < end; ); }
      function upload() { for (const end = Date.now() + 600; Date.now() < end; ); }
      for (const handler of [report, upload]) later(handler);`,
  });
  cli(['app.js'], { cwd });
  const findings = load(traceFiles(`${cwd}/.looptrace`)[0]).findings();
  assert.deepEqual(
    findings.filter(({ kind }) => kind === 'blocking').map(({ location }) => location.line),
    [2, 3],
  );
});

test('a listener that has lost its context is explained, and one that is bound is not', () => {
  const cwd = scratch({
    'app.js': `const { AsyncLocalStorage, AsyncResource } = require('node:async_hooks');
      const storage = new AsyncLocalStorage(), emitter = new (require('node:events'))();
      process.nextTick(() => { storage.run(7, () => {
        emitter.on('lost', () => storage.getStore());
        emitter.on('bound', AsyncResource.bind(() => storage.getStore()));
        emitter.on('indifferent', () => {});
        emitter.on('shared', () => {});
        emitter.on('left', () => storage.getStore());
        emitter.on('entering', () => storage.run(8, () => {}));
        setTimeout(() => storage.exit(() => emitter.emit('left')));
      });
      });
      const boundOutside = AsyncResource.bind(() => storage.getStore());
      process.nextTick(() => storage.run(7, () => emitter.on('bound outside', boundOutside)));
      emitter.on('shared', () => storage.getStore());
      setImmediate(() => { for (const type of ['bound', 'bound outside', 'indifferent', 'shared', 'entering', 'lost']) emitter.emit(type); storage.getStore(); });`,
  });
  const findings = cli(['app.js'], { cwd }).stderr.match(/! .*/g);
  assert.equal(findings.length, 1, String(findings));
  assert.match(
    findings[0],
    /'lost' listener was added at app\.js:4 inside one, but ran in the immediate .* does not descend/,
  );
});

// Serves these paths at once with `handle`. Returns a function from a label to its story.
function storiesOf(handle, paths) {
  const cwd = scratch({
    'node_modules/each/index.js':
      'module.exports = (items, visit) => { for (const item of items) visit(item); };',
    'app.js': `const http = require('node:http'), { setTimeout: sleep } = require('node:timers/promises');
      ${handle}
      const server = http.createServer(handle).listen('app.sock');
      const ask = (path) => new Promise((done) => http.get({ socketPath: 'app.sock', path, agent: false }, (reply) => done(reply.resume())).on('error', done));
      Promise.all(${JSON.stringify(paths)}.map(ask)).then(() => server.close());`,
  });
  assert.equal(cli(['app.js'], { cwd }).status, 0);
  return (label) => cli(['show', '.looptrace', '--follow', label], { cwd }).stdout;
}

test("a request that queued for an agent's socket keeps its own marks", () => {
  const storyOf = storiesOf(
    `const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
    http.createServer((_, reply) => sleep(20).then(() => reply.end())).listen('up.sock').unref().on('connection', (socket) => socket.unref());
    function handle({ url }, reply) {
      console.log('start', url);
      http.get({ socketPath: 'up.sock', agent }, (answer) => answer.resume().on('end', () => { console.log('got', url); reply.end(); }));
    }`,
    ['/a', '/b', '/c'],
  );
  for (const url of ['/a', '/b', '/c'])
    assert.deepEqual(storyOf(`start ${url}`).split('\n\n')[0].match(/> .*/g), [
      `> start ${url}`,
      `> got ${url}`,
    ]);
});

test('a double init shows from the first request too, through a helper', () => {
  const storyOf = storiesOf(
    `let db, arrived = 0, open;
    const opened = new Promise((resolve) => { open = resolve; });
    async function connect() { if (++arrived === 3) setTimeout(open); await opened; return {}; }
    async function handle(_, reply) {
      if (!db) { console.log('init', arrived); db = await connect(); }
      reply.end();
    }`,
    ['/a', '/b', '/c'],
  );
  assert.match(storyOf('init 0'), /at app\.js:6, 2 other calls of handle reached that line/);
  assert.match(storyOf('init 2'), /at app\.js:6, 2 other calls of handle passed that line/);
});

test('a request ends with its connection, and is not named for what a dependency calls back', () => {
  const storyOf = storiesOf(
    `function handle({ socket }) { require('each')([1], function printRow() { console.log('row'); }); socket.destroy(); }`,
    ['/'],
  );
  assert.match(storyOf('row'), /GET \/ #\d+ lost its connection after .*\n.* handle \(app\.js:2\)/);
});

test('only what was printed is marked, and none of the code of a chunk runs', () => {
  const cwd = scratch({
    'app.js': `class Strict extends Uint8Array { constructor(text) { super([...text].map((each) => each.charCodeAt(0))); } }
      process.stdout.write(new Strict('bytes\\n'));
      process.stdout.write('68690a', 'hex');
      ${dependency('pino')}({ base: null, timestamp: false, hooks: { streamWrite: (line) => line.replace('secret', '*') } }, process.stdout).info('secret');`,
  });
  const redacted = '{"level":30,"msg":"*"}';
  assert.equal(cli(['app.js'], { cwd }).stdout, `bytes\nhi\n${redacted}\n`);
  const marks = load(traceFiles(`${cwd}/.looptrace`)[0]).marks();
  assert.deepEqual(
    Array.from(marks, ({ label }) => label),
    ['bytes', redacted],
  );
});

test('in a folder a whole label wins over parts of others, and an id is no part of a line', () => {
  const cwd = scratch({
    'parts.js': `console.log('start'); console.log('done 1'); console.log('done 2');`,
    'whole.js': `console.log('start'); console.log('done'); setTimeout(function later() { console.log('order #1 shipped'); });`,
  });
  for (const script of ['whole.js', 'parts.js']) cli([script], { cwd });
  assert.match(cli(['why', '.looptrace', 'start', 'done'], { cwd }).stdout, /^"start" .*"done"/);
  assert.doesNotMatch(cli(['show', '.looptrace', '--follow', '#1'], { cwd }).stdout, /later/);
});

test('a part that is ambiguous only in an older run picks the newer', () => {
  const cwd = scratch({
    'old.js': "console.log('config read'); console.log('log config'); console.log('server');",
    'new.js': "console.log('the config'); setImmediate(() => console.log('server'));",
  });
  cli(['old.js'], { cwd });
  assert.match(cli(['why', '.looptrace', 'config', 'server'], { cwd }).stderr, /2 different lines/);
  cli(['new.js'], { cwd });
  assert.match(cli(['why', '.looptrace', 'config', 'server'], { cwd }).stdout, /^"the config"/);
  const { stdout, stderr } = cli(['show', '.looptrace', '--follow', 'config'], { cwd });
  assert.match(stdout, /> the config/);
  assert.match(stderr, /skipped .* 2 different lines/);
});

test('each stream of an HTTP/2 session is a request', () => {
  const cwd = scratch({
    'app.js': `const http2 = require('node:http2');
      const server = http2.createServer((request, reply) => {
        console.log('start', request.url);
        request.resume().on('end', () => setTimeout(() => reply.end(String(console.log('end', request.url)))));
      }).listen('app.sock');
      const client = http2.connect('http://localhost', { createConnection: () => require('node:net').connect('app.sock') });
      const ask = (path) => new Promise((done) => {
        const stream = client.request({ ':method': 'POST', ':path': path }).on('close', done).resume();
        setTimeout(() => stream.end('body'), 10);
      });
      Promise.all(['/a', '/b', '/c'].map(ask)).then(() => { client.close(); server.close(); });`,
  });
  assert.equal(cli(['app.js'], { cwd }).status, 0);
  const [story] = cli(['show', '.looptrace', '--follow', 'end /b'], { cwd }).stdout.split('\n\n');
  assert.match(story, /^POST \/b #\d+ answered 200/m);
  assert.deepEqual(story.match(/> .*/g), ['> start /b', '> end /b']);
});

test('a story says how long a slow step took', () => {
  const cwd = scratch({
    'app.js': `setTimeout(async function job() {
      await null;
      for (const end = Date.now() + 30; Date.now() < end; );
      console.log('done');
    });`,
  });
  cli(['app.js'], { cwd });
  assert.match(
    cli(['show', '.looptrace', '--follow', 'done'], { cwd }).stdout,
    /job.* took \d+ ms/,
  );
});
