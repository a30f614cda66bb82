'use strict';
// `looptrace capture`: it ends by itself, leaves nothing behind, and says why when it cannot be had.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { filesOf, labelsOf, runPreloaded, startPreloaded } = require('../formats/fixtures');
const { CLI, ROOT, cli, scratch, startNode } = require('../support/run');
const { capture } = require('./support');

/** Runs each line of its input, and sleeps between them. */
const OBEYS = `
const { mark } = require('looptrace');
const { shared } = require('${ROOT}/lib/runtime/native');
require('node:readline').createInterface(process.stdin).on('line', function obey(line) { eval(line); });
console.log('ready');`;

async function obeying(options, source = OBEYS) {
  const run = startPreloaded(source, options);
  await run.printed(/ready/);
  let asked = 0;
  return {
    ...run,
    run: (line) => run.child.stdin.write(`${line}\n`),
    async value(expression) {
      this.run(`console.log('answer ${++asked}', JSON.stringify(${expression}))`);
      return JSON.parse((await run.printed(new RegExp(`answer ${asked} (.*)\n`)))[1]);
    },
    [Symbol.asyncDispose]: run.kill,
  };
}

describe('a capture', { concurrency: 3 }, () => {
  it('wakes an idle process, which prints nothing and still exits by itself', async () => {
    await using app = await obeying();
    const run = capture(app, '--for', '50 MS', '--detail', 'TASKS');
    const trace = await run.trace();
    assert.deepEqual([trace.detail, trace.ending.how, trace.damage], ['tasks', 'stopped', null]);
    assert.match((await run.done).stdout, /^saved .* of app\.js, pid \d+ to out\.looptrace\n/);
    assert.deepEqual(await app.value('shared.details'), [1, 0, 0]);
    assert.equal(
      fs.readdirSync(`${app.cwd}/traces`).filter((name) => name !== '.gitignore').length,
      1,
    );
    app.child.stdin.end();
    const { status, stderr } = await app.done;
    assert.deepEqual([status, stderr], [0, '']);
  });

  it('ends by itself when the command is killed, and refuses another until then', async () => {
    await using app = await obeying();
    const first = capture(app, '--for', '5s');
    await first.begun();
    first.child.kill('SIGKILL');
    assert.match(
      (await capture(app).done).stderr,
      /is making another capture; try again in \d second/,
    );
    while ((await app.value('shared.details'))[2] > 0) await sleep(100);
    assert.equal(
      fs.readdirSync(`${app.cwd}/traces`).filter((name) => name.endsWith('.capture')).length,
      0,
    );
    assert.equal((await capture(app, '--for', '1').done).status, 0);
  });

  it('has console lines only if they are asked for', async () => {
    await using app = await obeying();
    for (const flags of [[], ['--console']]) {
      const run = capture(app, '--for', '1m', ...flags);
      await run.begun();
      await app.value("mark('marked') ?? 0");
      run.child.kill('SIGINT');
      assert.deepEqual(labelsOf(await run.trace()), [
        'marked',
        ...(flags.length ? ['answer 2 0'] : []),
      ]);
    }
  });

  for (const [fate, line, how] of [
    ['is killed', "process.kill(process.pid, 'SIGKILL')", 'killed'],
    ['exits', 'process.exit(3)', 'exit'],
    ['runs out of work', 'process.stdin.destroy()', 'finished'],
    ['gets stuck', 'for (;;);', 'running'],
  ]) {
    it(`keeps what it has if the process ${fate}`, async () => {
      await using app = await obeying();
      const run = capture(app, '--for', '2s');
      await run.begun();
      app.run(`mark('last'); ${line}`);
      const trace = await run.trace();
      assert.deepEqual([labelsOf(trace), trace.ending.how], [['last'], how]);
      assert.match((await run.done).stderr, /did not outlast it|got stuck/);
    });
  }

  it('is of the main thread in a folder, and of a worker by its file', async () => {
    const source = `
      const { Worker, isMainThread } = require('node:worker_threads');
      if (isMainThread) new Worker(__filename).on('message', console.log);
      else require('node:worker_threads').parentPort.on('message', () => {}).postMessage('ready');`;
    await using app = await obeying({}, source);
    assert.equal((await capture(app, '--for', '1').trace()).info.threadId, 0);
    const args = [CLI, 'capture', filesOf(app)[1], '--for', '1', '-o', 'out.looptrace'];
    assert.match((await startNode(args, { cwd: app.cwd }).done).stdout, /worker 1 to/);
  });

  it('works with the watchdog off, and after rubbish in the mailbox', async () => {
    await using app = await obeying({ env: { LOOPTRACE_STALL: '0' } });
    const fd = fs.openSync(filesOf(app)[0], 'r+');
    const mailbox = fs.fstatSync(fd).size - 1024;
    fs.writeSync(fd, Buffer.alloc(1024, 0xff), 0, 1024, mailbox);
    while (fs.readFileSync(filesOf(app)[0])[mailbox] !== 0) await sleep(100);
    fs.closeSync(fd);
    assert.equal((await capture(app, '--for', '1').done).status, 0);
  });

  it('is not begun later by a process that was suspended', async () => {
    await using app = await obeying();
    app.child.kill('SIGSTOP');
    assert.match(
      (await capture(app).done).stderr,
      /did not answer in 4 s; it seems to be suspended/,
    );
    assert.equal(fs.readFileSync(filesOf(app)[0]).at(-1024), 0);
  });

  it("gives the process's own reason for failing", async () => {
    await using app = await obeying();
    fs.mkdirSync(`${filesOf(app)[0]}.capture`);
    const { status, stderr } = await capture(app).done;
    assert.equal(status, 2);
    assert.match(stderr, /pid \d+ cannot capture: .*exists/);
  });

  it('says so if the process has run out of descriptors', async () => {
    await using app = await obeying();
    await app.value(
      "(() => { try { for (;;) require('node:fs').openSync('.'); } catch { return 0; } })()",
    );
    assert.match((await capture(app).done).stderr, /cannot capture: /);
    assert.deepEqual(await app.value('shared.details'), [1, 0, 0]);
  });

  it('is called off, and cleared away, if the ring has been moved', async () => {
    await using app = await obeying();
    const [ring] = filesOf(app);
    fs.renameSync(ring, `${app.cwd}/moved.looptrace`);
    const args = [CLI, 'capture', 'moved.looptrace', '--for', '1m', '-o', 'out'];
    assert.match((await startNode(args, { cwd: app.cwd }).done).stderr, /has since been moved/);
    while (fs.existsSync(`${ring}.capture`)) await sleep(100);
    assert.deepEqual(await app.value('shared.details'), [1, 0, 0]);
  });

  it('says that a process is too old', async () => {
    const cwd = scratch();
    fs.copyFileSync(path.join(ROOT, 'test/formats/v1-tasks.looptrace'), `${cwd}/old.looptrace`);
    const fd = fs.openSync(`${cwd}/old.looptrace`, 'r');
    require('../../lib/runtime/native').native.tryLock(fd);
    const { stderr } = await startNode([CLI, 'capture', 'old.looptrace', '-o', 'out'], { cwd })
      .done;
    fs.closeSync(fd);
    assert.match(stderr, /too old for this; upgrade and restart it/);
  });

  it('refuses bad input at once', () => {
    const ended = runPreloaded('');
    for (const [args, message] of [
      [['traces'], /needs -o FILE/],
      [['traces', '-o', 'out'], /no process that recorded in traces is still running/],
      [[filesOf(ended)[0], '-o', 'out'], /no running process records to .*ran out of work/],
      [['traces', '-o', 'no/where'], /cannot save to no\/where/],
      [['traces', '-o', 'traces'], /it is a folder/],
      [['traces', '-o', 'page.html'], /convert it afterwards/],
      [['traces', '-o', 'out', '--for', '1h'], /--for must be a time from 1 ms to 10 minutes/],
      [['app.js', '-o', 'out'], /is not a looptrace file/],
    ]) {
      const { status, stderr } = cli(['capture', ...args], { cwd: ended.cwd });
      assert.equal(status, 2);
      assert.match(stderr, message);
    }
  });
});
