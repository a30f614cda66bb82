'use strict';
// Next to profilers, debuggers, loaders, hardening flags and a second copy of itself, looptrace
// still places every mark, and the other tool still does its job.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { ROOT, evaluate, node, runSource, scratch, startNode } = require('../support/run');
const { DETAILS } = require('../support/twins');

/** Resolves with the places of five marks as one recorder has them. */
function survey(looptrace, detail) {
  const recorder = looptrace.start({ detail });
  return new Promise((resolve) => {
    require('node:fs').stat('.', () => {
      looptrace.mark('io');
      Promise.resolve().then(() => looptrace.mark('promise'));
      process.nextTick(() => looptrace.mark('tick'));
      setImmediate(() => looptrace.mark('immediate'));
      setTimeout(() => {
        looptrace.mark('timer');
        const marks = [...recorder.stop().marks()];
        resolve(marks.map(({ label, phase, queue }) => `${label} ${phase} ${queue}`));
      });
    });
  });
}
const PLACES = [
  'io poll null',
  'tick poll tick',
  'promise poll microtask',
  'immediate check null',
  'timer timers null',
];

/** A program that prints a survey at each detail. */
const SURVEYS = `${survey}
  (async () => {
    const all = [];
    for (const detail of ${JSON.stringify(DETAILS)}) all.push(await survey(require('looptrace'), detail));
    console.log(JSON.stringify(all));
  })();`;

function assertSurveyed({ status, stdout, stderr }) {
  assert.equal(status, 0, stderr);
  assert.deepEqual(JSON.parse(stdout), [PLACES, PLACES, PLACES]);
}

const readJson = (...parts) => JSON.parse(fs.readFileSync(path.join(...parts), 'utf8'));

for (const flag of [
  '--frozen-intrinsics',
  '--jitless',
  '--pending-deprecation',
  '--disable-proto=throw',
  '--disallow-code-generation-from-strings',
  '--force-context-aware',
]) {
  test(`it traces under ${flag}, and causes no warning`, () => {
    const traced = runSource(SURVEYS, { flags: [flag] });
    const withoutPid = ({ stderr }) => stderr.replace(/node:\d+/g, '');
    assertSurveyed(traced);
    assert.equal(withoutPid(traced), withoutPid(runSource('', { flags: [flag] })));
  });
}

for (const flag of [
  '--no-warnings',
  '--interpreted-frames-native-stack',
  '--always-sparkplug',
  '--no-sparkplug',
]) {
  test(`under ${flag}, each line is right however hot its code has become`, () => {
    const source = `const emitter = new (require('node:events'))().on('go', process.nextTick);
      function queueAll() {
        process.nextTick(function line3() {});
        process.nextTick(function line4() {});
        emitter.emit('go', function line5() {});
        emitter.emit('go', function line6() {});
      }
      const recorder = require('looptrace').start({ detail: 'stacks' });
      for (let i = 0; i < 20_000; i++) queueAll();
      setImmediate(() => {
        const ticks = recorder.stop().events().filter(({ name }) => name?.startsWith('line'));
        console.log(JSON.stringify([...new Set(ticks.map(({ name, queuedAt }) => name + ' ' + queuedAt.line))]));
      });`;
    assert.deepEqual(evaluate(source, { flags: [flag] }), [
      'line3 3',
      'line4 4',
      'line5 5',
      'line6 6',
    ]);
  });
}

test('stacks are told apart the quick way', () => {
  const source = `require('looptrace').start({ detail: 'stacks' });
    const { native } = require(${JSON.stringify(`${ROOT}/lib/runtime/native`)});
    new (require('node:events'))().on('go', () => console.log(native.canWalk())).emit('go');`;
  assert.equal(evaluate(source), true);
});

describe('under the permission model', () => {
  const flags = ['--permission', '--allow-fs-read=*'];

  test('it traces with --allow-addons', () => {
    assertSurveyed(runSource(SURVEYS, { flags: [...flags, '--allow-addons'] }));
  });

  test('without --allow-addons, the error names that flag and suggests no build', () => {
    const source = `try { require('looptrace'); } catch (e) { console.log(JSON.stringify(e.message)); }`;
    const message = evaluate(source, { flags });
    assert.match(message, /--allow-addons/);
    assert.doesNotMatch(message, /npm/);
  });

  test('it writes no trace where the program may not write', () => {
    const source = `try { require('looptrace').start({ dir: '.' }); } catch (e) { console.log(e.code); }`;
    const { stdout, cwd } = runSource(source, { flags: [...flags, '--allow-addons'] });
    assert.deepEqual(fs.readdirSync(cwd).sort(), ['app.js', 'node_modules']);
    assert.equal(stdout, 'ERR_ACCESS_DENIED\n');
  });
});

test('coverage counts each call once', () => {
  const run = runSource(SURVEYS, { env: { NODE_V8_COVERAGE: 'coverage' } });
  assertSurveyed(run);
  const [file] = fs.readdirSync(path.join(run.cwd, 'coverage'));
  const app = readJson(run.cwd, 'coverage', file).result.find(({ url }) => url.endsWith('/app.js'));
  const { ranges } = app.functions.find(({ functionName }) => functionName === 'survey');
  assert.equal(ranges[0].count, DETAILS.length);
});

test('--cpu-prof has the same callers under a tick as untraced', () => {
  const profile = (setUp) => {
    const run = runSource(
      `${setUp}
      process.nextTick(function spin() {
        const start = process.cpuUsage();
        while (process.cpuUsage(start).user < 30_000);
      });`,
      { flags: ['--cpu-prof', '--cpu-prof-name=profile'] },
    );
    const { nodes } = readJson(run.cwd, 'profile');
    const callers = [];
    let at = nodes.find(({ callFrame }) => callFrame.functionName === 'spin');
    for (; at; at = nodes.find(({ children }) => children?.includes(at.id))) {
      callers.push(at.callFrame.functionName);
    }
    return callers;
  };
  const untraced = profile('');
  assert.equal(untraced[0], 'spin');
  for (const detail of DETAILS) {
    assert.deepEqual(profile(`require('looptrace').start({ detail: '${detail}' });`), untraced);
  }
  assertSurveyed(runSource(SURVEYS, { flags: ['--cpu-prof', '--cpu-prof-interval=50'] }));
});

test('monitorEventLoopDelay sees a blocked loop, and eventLoopUtilization an idle one', () => {
  for (const detail of DETAILS) {
    const { places, longest, idle } = evaluate(`${survey}
      const { monitorEventLoopDelay, performance } = require('node:perf_hooks');
      const { setTimeout: sleep } = require('node:timers/promises');
      const looptrace = require('looptrace');
      const delays = monitorEventLoopDelay({ resolution: 1 });
      looptrace.start({ detail: '${detail}' });
      delays.enable();
      (async () => {
        while (delays.count === 0) await sleep(5);
        const places = await survey(looptrace, '${detail}');
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
        for (const { count } = delays; delays.count < count + 2; ) await sleep(5);
        delays.disable();
        await sleep(30);
        const { idle } = performance.eventLoopUtilization();
        console.log(JSON.stringify({ places, longest: delays.max / 1e6, idle }));
      })();`);
    assert.deepEqual(places, PLACES);
    assert.ok(longest >= 49, `${longest} ms`);
    assert.ok(idle > 0);
  }
});

test('an attached debugger pauses, evaluates and follows async stacks', async () => {
  const app = SURVEYS.replace("looptrace.mark('tick')", "{ debugger; looptrace.mark('tick'); }");
  const program = startNode(['--inspect-brk=127.0.0.1:0', 'app.js'], {
    cwd: scratch({ 'app.js': app }),
  });
  const [url] = await program.printed(/ws:\S+(?=\n)/, 'stderr');
  const client = `
    const socket = new WebSocket('${url}');
    const send = (method, params) => socket.send(JSON.stringify({ id: 1, method, params }));
    const pauses = [];
    socket.onopen = () => {
      send('NodeRuntime.notifyWhenWaitingForDisconnect', { enabled: true });
      send('Debugger.enable');
      send('Debugger.setAsyncCallStackDepth', { maxDepth: 4 });
      send('Runtime.runIfWaitingForDebugger');
    };
    socket.onmessage = ({ data }) => {
      const { method, params, result } = JSON.parse(data);
      if (method === 'NodeRuntime.waitingForDisconnect') {
        console.log(JSON.stringify(pauses));
        process.exit();
      }
      if (result?.result) pauses.at(-1).push(result.result.value);
      if (method !== 'Debugger.paused') return;
      if (params.reason !== 'Break on start') {
        pauses.push([params.asyncStackTrace?.description]);
        const [{ callFrameId }] = params.callFrames;
        send('Debugger.evaluateOnCallFrame', { callFrameId, expression: 'looptrace.where().queue' });
      }
      send('Debugger.resume');
    };`;
  assert.deepEqual(
    evaluate(client),
    DETAILS.map(() => ['TickObject', 'tick']),
  );
  assertSurveyed(await program.done);
});

for (const name of ['app.cts', 'app.mts']) {
  test(`under tsx, the lines in a trace of ${name} are those of the TypeScript`, () => {
    const source = `import { start } from 'looptrace';
      interface Erased {
        by: 'the compiler';
      }
      function flush(): void {}
      for (const detail of ${JSON.stringify(DETAILS)} as const) {
        const recorder = start({ detail });
        process.on('exit', () => {
          const task = [...recorder.stop().events()].find(({ name }) => name === 'flush');
          const places = [task?.location, task?.queuedAt].filter(Boolean);
          console.log(detail, ...places.map(({ file, line }) => \`\${file}:\${line}\`));
        });
      }
      process.nextTick(flush);`;
    const cwd = scratch({ [name]: source });
    const { stdout, stderr } = node([require.resolve('tsx/cli'), name], { cwd });
    const file = path.join(cwd, name);
    assert.equal(stdout, `drains\ntasks ${file}:5\nstacks ${file}:5 ${file}:14\n`, stderr);
  });
}

describe('two copies in one process', () => {
  const copy = scratch();
  fs.cpSync(path.join(ROOT, 'lib'), path.join(copy, 'lib'), { recursive: true });
  fs.cpSync(require('node-gyp-build').path(ROOT), path.join(copy, 'build/Release/looptrace.node'));
  fs.symlinkSync(
    path.dirname(require.resolve('node-gyp-build')),
    path.join(copy, 'node_modules/node-gyp-build'),
  );
  const COPIES = `const copies = [require('looptrace'), require(${JSON.stringify(`${copy}/lib`)})];`;

  for (const [order, first] of [
    ['started first', 0],
    ['started last', 1],
  ]) {
    test(`both place their marks, also after the one that ${order} has stopped`, () => {
      const surveys = evaluate(`${survey} ${COPIES}
        const details = ${JSON.stringify(DETAILS)};
        (async () => {
          const all = [];
          for (const pair of details.flatMap((a) => details.map((b) => [a, b]))) {
            const recorders = copies.map((copy, i) => copy.start({ detail: pair[i] }));
            for (const i of [0, 1]) all.push(await survey(copies[i], pair[i]));
            recorders[${first}].stop();
            all.push(await survey(copies[${1 - first}], pair[${1 - first}]));
            recorders[${1 - first}].stop();
          }
          console.log(JSON.stringify(all));
        })();`);
      assert.deepEqual(surveys, Array(27).fill(PLACES));
    });

    test(`each counts only the program's work, when the one that ${order} stops first`, () => {
      const outlines = evaluate(`${COPIES}
        const work = () => new Promise((resolve) => setImmediate(function outer() {
          process.nextTick(function tick() {});
          Promise.resolve().then(function reaction() {});
          setTimeout(function timer() { setImmediate(resolve); });
        }));
        const outline = (recorder) => [...recorder.stop().events()]
          .filter(({ type, count }) => type !== 'phase' && type !== 'gc' && count !== 0)
          // A call of Node's own is shown only if it happens to take long.
          .filter(({ kind, internal }) => !(internal && kind === 'unknown'))
          .map(({ type, name, count }) => [type, name, count].join());
        (async () => {
          const all = [];
          for (const detail of ${JSON.stringify(DETAILS)}) {
            await work();
            const alone = copies[0].start({ detail });
            await work();
            const expected = outline(alone);
            const recorders = copies.map((copy) => copy.start({ detail }));
            await work();
            all.push([expected, outline(recorders[${first}]), outline(recorders[${1 - first}])]);
          }
          console.log(JSON.stringify(all));
        })();`);
      for (const [alone, ...together] of outlines) {
        assert.ok(alone.includes('ticks,ticks,1'));
        assert.deepEqual(together, [alone, alone]);
      }
    });
  }
});
