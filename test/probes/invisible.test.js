'use strict';
// A traced program prints the same, fails the same and frees the same objects as an untraced one.

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { ROOT, evaluate } = require('../support/run');
const { assertUnchanged, bodyOf } = require('../support/twins');

test('error stacks have the same frames in every kind of callback', () => {
  const { stdout } = assertUnchanged(() => {
    Error.stackTraceLimit = 50;
    const show = () => console.log(new Error('here').stack);
    const emitter = new (require('node:events'))();
    emitter.on('newListener', show).once('event', show).emit('event');
    process.nextTick(show);
    queueMicrotask(show);
    Promise.resolve().then(show);
    (async () => show(await null))();
    process.once('unhandledRejection', show).once('uncaughtException', show);
    process.once('beforeExit', show).once('exit', show);
    Promise.reject(new Error('rejected'));
    setImmediate(() => {
      show();
      setTimeout(() => {
        require('node:fs').stat('.', show);
        throw new Error('thrown');
      });
    });
  });
  assert.equal(stdout.match(/^Error: here/gm).length, 12);
});

test("an error from a module's body goes only to whoever catches it", () => {
  const { stdout } = assertUnchanged(() => {
    const fs = require('node:fs');
    const show = ({ message }) => console.log(message);
    for (const name of ['imported', 'required', 'inner'])
      fs.writeFileSync(`${name}.mjs`, `throw new Error('${name}')`);
    fs.writeFileSync('outer.mjs', "import './inner.mjs'; await 0;");
    try {
      require('./required.mjs');
    } catch (error) {
      show(error);
    }
    import('./imported.mjs').catch(show).then(() => import('./outer.mjs').catch(show));
  });
  assert.equal(stdout, 'required\nimported\ninner\n');
});

test('async contexts nest a thousand deep', () => {
  const { stdout } = assertUnchanged(() => {
    const storage = new (require('node:async_hooks').AsyncLocalStorage)();
    const enter = (left) => (left === 0 ? storage.getStore() : storage.run(left, enter, left - 1));
    console.log(enter(1000));
  });
  assert.equal(stdout, '1\n');
});

test('a wrapper of every emit that calls the one of `process` runs once', () => {
  const { stdout } = assertUnchanged(() => {
    const { emit } = process;
    require('node:events').prototype.emit = function (type, ...args) {
      if (type === 'ping') console.log(type);
      return emit.call(this, type, ...args);
    };
    process.emit('ping');
  });
  assert.equal(stdout, 'ping\n');
});

test("errors from Node's own argument checks have the same stacks", () => {
  const { stdout } = assertUnchanged(() => {
    const emitter = new (require('node:events'))();
    for (const misuse of [
      () => emitter.on('event', 1),
      () => emitter.prependListener('event', 1),
      () => emitter.emit('error', 'text'),
      () => emitter.emit.call(undefined, 'event'),
      () => emitter.on.call(undefined, 'event', () => {}),
      () => process.nextTick(1),
      () => setTimeout(1),
      () => setImmediate(1),
      () => queueMicrotask(1),
    ]) {
      try {
        misuse();
      } catch (error) {
        console.log(error.stack);
      }
    }
  });
  assert.equal(stdout.match(/^\w*Error/gm).length, 9);
});

test('promises, timers and emitters look the same to inspect and reflection', () => {
  const { stdout } = assertUnchanged(() => {
    const { inspect } = require('node:util');
    const EventEmitter = require('node:events');
    const emitter = new EventEmitter();
    emitter.emit('unheard');
    const timer = setTimeout(() => {}, 1);
    const subjects = [Promise.resolve(1), (async () => await 1)(), Promise.resolve().then()];
    subjects.push(timer, setImmediate(inspect), emitter, EventEmitter.prototype);
    for (const subject of subjects) {
      const text = inspect(subject, { showHidden: subject !== EventEmitter.prototype, depth: 0 });
      console.log(text.replace(/_idleStart: \d+/, ''), Reflect.ownKeys(subject));
    }
    for (const owner of [globalThis, process, console]) {
      console.log(Reflect.ownKeys(owner).map(String).join());
    }
    console.log(emitter.on === emitter.addListener, process.getActiveResourcesInfo());
  });
  assert.match(stdout, /^Promise \{ 1 \} \[\]/);
});

test("a user's prepareStackTrace, getters and proxies run no more often", () => {
  const { stdout } = assertUnchanged(() => {
    const calls = [];
    Error.prepareStackTrace = () => calls.push('prepareStackTrace');
    const spy = new Proxy({}, { get: (_, trap) => void calls.push(trap) });
    const named = Object.defineProperty(() => {}, 'name', { get: () => calls.push('name') });
    const emitter = new (require('node:events'))();
    emitter.emit('late');
    for (const callback of [named, new Proxy(() => {}, spy)]) {
      emitter.on('late', callback);
      process.nextTick(callback);
      queueMicrotask(callback);
      Promise.resolve().then(callback);
      setImmediate(callback);
      setTimeout(callback);
    }
    (async () => await null)();
    process.on('exit', () => console.log(calls.sort()));
  });
  assert.match(stdout, /apply/);
});

describe('the same stderr and exit code', () => {
  const EMITTER = "new (require('node:events'))()";
  const THROW = "() => { throw new Error('boom'); }";
  for (const [ending, status, source, name] of [
    ['a throw in the script', 1, `(${THROW})()`],
    ['a throw in a tick', 1, `process.nextTick(${THROW})`],
    ['a throw in a microtask', 1, `queueMicrotask(${THROW})`],
    ['a throw in a timer', 1, `setTimeout(${THROW})`],
    ['a throw in a listener', 1, `${EMITTER}.on('event', ${THROW}).emit('event')`],
    ['a throw in an uncaughtException listener', 7, `process.on('uncaughtException', ${THROW}); x`],
    ["an unhandled 'error' event", 1, `${EMITTER}.emit('error', new Error('boom'))`],
    ["an unhandled 'error' event from a stream", 1, "require('node:fs').createReadStream('none')"],
    ['an unhandled rejection', 1, `Promise.resolve().then(${THROW})`],
    ['a top-level await that never settles', 13, 'await new Promise(() => {})', 'app.mjs'],
    ['process.exit in a microtask', 3, 'queueMicrotask(() => process.exit(3))'],
    ['a signal', null, "process.kill(process.pid, 'SIGTERM'); setTimeout(() => {}, 30_000)"],
  ]) {
    test(`after ${ending}`, () => assert.equal(assertUnchanged(source, { name }).status, status));
  }
});

test('warnings number the rejections from 1', () => {
  const { stderr } = assertUnchanged('Promise.reject(1)', {
    flags: ['--unhandled-rejections=warn'],
  });
  assert.match(stderr, /rejection id: 1\)/);
});

test('a request to terminate that arrives while a line is looked up still ends the program', () => {
  // The look-up is brief, so this one is held until the request has come.
  const busy = () => {
    require('looptrace').start({ detail: 'tasks' });
    const { sourceMappers } = require(`${process.argv[2]}/lib/runtime/native`).shared.internals;
    const loop = () => Promise.resolve().then(loop);
    setImmediate(() => {
      loop();
      sourceMappers.push(() => {
        sourceMappers.pop();
        require('node:worker_threads').parentPort.postMessage('looking');
        for (;;);
      });
    });
  };
  const source = `
    const options = { eval: true, argv: [${JSON.stringify(ROOT)}] };
    const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(bodyOf(busy))}, options);
    worker.on('message', () => worker.terminate().then(console.log));`;
  assert.equal(evaluate(source), 1);
});

test('a collection queues no work', () => {
  const { stdout } = assertUnchanged('gc(); console.log(process.getActiveResourcesInfo())', {
    flags: ['--expose-gc'],
  });
  assert.equal(stdout, '[]\n');
});

test('no object of the program is kept alive', () => {
  const program = () => {
    const EventEmitter = require('node:events');
    const references = {};
    const uses = {
      tick: (held) => process.nextTick(() => held, held),
      microtask: (held) => queueMicrotask(() => held),
      reaction: (held) => Promise.resolve(held).then(() => held),
      'pending reaction': (held) => new Promise(() => {}).then(() => held),
      'pending await': async (held) => (await new Promise(() => {})) ?? held,
      rejection: (held) => Promise.reject(held).catch(() => {}),
      timer: (held) => setTimeout(() => held),
      'cleared timer': (held) => clearTimeout(setTimeout(() => held, 1000)),
      immediate: (held) => setImmediate(() => held),
      'cleared immediate': (held) => clearImmediate(setImmediate(() => held)),
      emitter: (held) => Object.assign(new EventEmitter(), { held }).emit('unheard', held),
      'I/O': (held) => require('node:fs').stat('.', () => setTimeout(report, 5, !held)),
    };
    Object.entries(uses).forEach(([name, use]) => {
      const held = {};
      references[name] = new WeakRef(held);
      use(held);
    });
    function report() {
      globalThis.gc();
      console.log(Object.keys(references).filter((name) => references[name].deref()));
    }
  };
  assert.equal(assertUnchanged(program, { flags: ['--expose-gc'] }).stdout, '[]\n');
});

test('a socket is freed however it is closed', () => {
  const program = async () => {
    const net = require('node:net');
    const { once } = require('node:events');
    const server = net.createServer((socket) => socket.on('error', () => {}).resume());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    async function closed(how) {
      const socket = net.connect(server.address().port, '127.0.0.1', () => socket[how]());
      await once(socket, 'close');
      return new WeakRef(socket);
    }
    const references = [];
    for (const how of ['end', 'destroy', 'resetAndDestroy', 'end'])
      references.push(await closed(how));
    await once(server.close(), 'close');
    await new Promise((resolve) => setTimeout(resolve, 5));
    globalThis.gc();
    console.log(references.slice(0, -1).filter((reference) => reference.deref()).length);
  };
  assert.equal(assertUnchanged(`(${program})()`, { flags: ['--expose-gc'] }).stdout, '0\n');
});

test("a write's callback is called as it is, with the same stack", () => {
  const { stdout } = assertUnchanged(() => {
    const show = () => console.log(new Error('here').stack);
    const stream = new (require('node:stream').Writable)({
      write(_chunk, _encoding, done) {
        show();
        setImmediate(done);
      },
    });
    const bind = () => () => console.log('wrong');
    stream.write('a', show);
    stream.write(
      'b',
      Object.assign(() => console.log('own bind'), { bind }),
    );
    stream.write(
      'c',
      Object.setPrototypeOf(() => console.log('no prototype'), null),
    );
  });
  assert.match(stdout, /own bind.*no prototype/s);
});

test('an emitter that only looks like a child process is left alone', () => {
  const { stdout } = assertUnchanged(() => {
    class Runner extends require('node:events') {
      stdio = 'pipe';
      spawn() {}
      kill() {}
      unref() {}
    }
    new Runner().on('close', () => console.log('closed')).emit('close');
  });
  assert.equal(stdout, 'closed\n');
});

test('a sealed emitter is followed, even where it refuses private fields', () => {
  const { traces } = assertUnchanged(
    () => {
      const emitter = Object.seal(new (require('node:events'))());
      emitter.emit('ready');
      setImmediate(() => emitter.on('ready', () => {}));
    },
    { flags: ['--js-nonextensible-applies-to-private'] },
  );
  assert.match(traces.stacks.findings()[0].message, /^'ready' was emitted with no listener/);
});
