'use strict';
// The release tarball works with no compiler and no install script. It is made here, unless the
// variable TARBALL names one.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { ROOT, scratch, traceFiles } = require('../support/run');
const { MANAGERS, assertTraces, attempt, emptyProject, run, tool } = require('./support');

const tarball = process.env.TARBALL ?? run(ROOT, ['.ci/pack', scratch()]).stdout.trim();
const NPM = MANAGERS['npm 12'];

function installed(manager = NPM, files = {}) {
  const project = emptyProject(files);
  run(project, [manager, 'add', '--ignore-scripts', tarball]);
  return project;
}

const packageIn = (project) => path.join(project, 'node_modules/looptrace');

for (const [name, manager] of Object.entries(MANAGERS)) {
  test(`with ${name} and scripts off, the command traces a script`, () => {
    const project = installed(manager);
    assertTraces(project, [manager, 'exec', ...(name === 'pnpm' ? [] : ['--']), 'looptrace']);
  });

  test(`with ${name}, a missing binary's error gives a command that mends it`, () => {
    const project = installed(manager);
    fs.rmSync(path.join(packageIn(project), 'prebuilds'), { recursive: true });
    const { stderr } = attempt(project, ['node', '-e', "require('looptrace')"]);
    const [, command] = /^Error: looptrace cannot load .*build it with: (.*)/m.exec(stderr);
    run(project, ['sh', '-c', command.replace('npm', name === 'pnpm' ? 'npm' : manager)]);
    assertTraces(project);
  });
}

const FLAKY = `const fs = require('node:fs');
  let isRead = false;
  fs.stat('.', () => { isRead = true; });
  setTimeout(() => process.exit(isRead ? 0 : 1), 100);`;

test('with scripts off, explore finds a race', () => {
  const project = installed(NPM, { 'flaky.js': FLAKY });
  const { stdout } = attempt(project, ['node_modules/.bin/looptrace', 'explore', 'flaky.js']);
  assert.match(stdout, /The fs\.stat \(flaky\.js:3\) finishes/);
});

test("the README's links lead to files in the package", () => {
  const folder = packageIn(installed());
  const readme = fs.readFileSync(path.join(folder, 'README.md'), 'utf8');
  const files = Array.from(readme.matchAll(/\]\((?!https:)([^)#]+)/g), ([, file]) => file);
  assert.ok(files.includes('docs/install.md'));
  for (const file of files) assert.ok(fs.existsSync(path.join(folder, file)), file);
});

test('with scripts on, nothing is compiled', () => {
  const project = emptyProject();
  const { stdout } = run(project, [MANAGERS['npm 11'], 'install', '--foreground-scripts', tarball]);
  assert.match(stdout, /> node-gyp-build/);
  assert.ok(!fs.existsSync(path.join(packageIn(project), 'build')));
  assertTraces(project);
});

test('for Windows, npm leaves it out as an optional dependency', () => {
  const project = emptyProject();
  run(project, [NPM, 'install', '--os=win32', '--save-optional', tarball]);
  assert.ok(!fs.existsSync(packageIn(project)));
});

test('publint finds nothing', () => {
  assert.match(run(ROOT, [tool('.bin/publint'), 'run', '--strict', tarball]).stdout, /All good/);
});

test('attw finds nothing', () => {
  // Vitest cannot be required, so neither can its adapter.
  for (const options of [['--exclude-entrypoints=vitest'], ['--profile=esm-only']]) {
    run(ROOT, [tool('.bin/attw'), tarball, ...options]);
  }
});

describe('a TypeScript consumer', () => {
  const USE = `
    const recorder: looptrace.Recorder = looptrace.start({ detail: 'tasks' });
    mark('here');
    const labels: string[] = [...recorder.stop().marks()].map(({ label }) => label);
    console.log(labels.join(), [start, record, where, load, diff].map(({ name }) => name).join());
    // @ts-expect-error: the types are real ones, and not \`any\`.
    void (() => start({ detail: 'everything' }));`;
  const NAMES = '{ diff, load, mark, record, start, where }';
  const CONSUMERS = {
    'require.cts': `import looptrace = require('looptrace'); const ${NAMES} = looptrace;`,
    'compiled.cts': `import looptrace, ${NAMES} from 'looptrace';`,
    'default.mts': `import looptrace, ${NAMES} from 'looptrace';`,
    'namespace.mts': `import * as looptrace from 'looptrace'; const ${NAMES} = looptrace;`,
  };
  const sources = Object.entries(CONSUMERS).map(([file, imports]) => [file, imports + USE]);
  const project = installed(NPM, Object.fromEntries(sources));
  const TSC = [path.join(ROOT, 'node_modules/.bin/tsc'), '--strict', '--target', 'es2025'];

  for (const file of Object.keys(CONSUMERS)) {
    test(`${file} type-checks and runs`, () => {
      run(project, [...TSC, '--module', 'nodenext', file]);
      const { stdout } = run(project, ['node', file.replace(/ts$/, 'js')]);
      assert.equal(stdout, 'here start,record,where,load,diff\n');
    });
  }

  test('type-checks with resolution for bundlers', () => {
    run(project, [...TSC, '--module', 'preserve', '--noEmit', 'default.mts', 'require.cts']);
  });
});

const { ARM64_NODE } = process.env;
const skip = !ARM64_NODE && 'ARM64_NODE names no Node for arm64';
// Where Debian's cross packages put their libraries.
const ARM64_LIBRARIES = '/usr/aarch64-linux-gnu';

test('on an emulated arm64, marks are placed, the file reads here, and a schedule replays', {
  skip,
}, () => {
  const project = installed(NPM, {
    'app.js': `const { mark } = require('looptrace');
      require('node:fs').stat('.', () => {
        Promise.resolve().then(() => mark(process.arch));
        process.nextTick(() => mark('tick'));
        setImmediate(() => mark('immediate'));
        setTimeout(() => mark('timer'));
      });`,
  });
  const { load } = require(packageIn(project));
  // The self-test starts this Node again, which only the emulator can do.
  const emulated = path.join(project, 'node');
  const command = `qemu-aarch64 -L ${ARM64_LIBRARIES} ${ARM64_NODE}`;
  fs.writeFileSync(
    emulated,
    `#!/bin/sh\nNODE_OPTIONS="-r ${project}/path.js $NODE_OPTIONS" exec ${command} "$@"`,
    { mode: 0o700 },
  );
  fs.writeFileSync(`${project}/path.js`, `process.execPath = ${JSON.stringify(emulated)};`);
  const node = [emulated];
  for (const detail of ['drains', 'tasks', 'stacks']) {
    const env = { LOOPTRACE_DETAIL: detail, LOOPTRACE_DIR: detail };
    run(project, [...node, '-r', 'looptrace/register', 'app.js'], env);
    const marks = [...load(traceFiles(path.join(project, detail))[0]).marks()];
    assert.deepEqual(
      marks.map(({ label, phase, queue }) => `${label} ${phase} ${queue}`),
      ['tick poll tick', 'arm64 poll microtask', 'immediate check null', 'timer timers null'],
    );
  }
  fs.writeFileSync(`${project}/flaky.js`, FLAKY);
  const lines = [
    'looptrace schedule 1',
    'script: flaky.js',
    'finish 500 ms: fs.stat #1 at flaky.js:3',
    'end',
  ];
  fs.writeFileSync(`${project}/schedule`, lines.join('\n'));
  const { status, stderr } = attempt(project, [
    ...node,
    'node_modules/.bin/looptrace',
    'replay',
    'schedule',
  ]);
  assert.match(stderr, /^trace: /);
  assert.equal(status, 1);
});

describe('the binaries', () => {
  const prebuilds = path.join(packageIn(installed()), 'prebuilds');
  const readelf = (...args) => run(prebuilds, ['readelf', '--wide', ...args]).stdout;

  for (const [arch, machine] of Object.entries({ x64: /X86-64/, arm64: /AArch64/ })) {
    test(`for Linux ${arch} need only the C library, and are never unloaded`, () => {
      const names = [
        'looptrace.glibc.node',
        'looptrace.musl.node',
        'schedule.glibc.so',
        'schedule.musl.so',
      ];
      for (const name of names) {
        const file = `linux-${arch}/${name}`;
        const text = readelf('--file-header', '--dynamic', '--dyn-syms', file);
        assert.match(text, machine);
        assert.match(text, /NODELETE/);
        assert.doesNotMatch(
          text,
          /Shared library: \[(?!libc\.|libdl\.|libm\.|libpthread\.|ld-linux)/,
        );
        assert.doesNotMatch(text, /_Unwind_/);
        const versions = [...text.matchAll(/GLIBC_2\.(\d+)/g)].map(([, minor]) => Number(minor));
        assert.equal(versions.length > 0, name.includes('glibc'));
        assert.ok(Math.max(...versions) <= 28);
      }
    });
  }

  for (const [arch, cpu] of Object.entries({ x64: 0x01000007, arm64: 0x0100000c })) {
    test(`for macOS ${arch} is Mach-O for that processor`, () => {
      const bytes = fs.readFileSync(path.join(prebuilds, `darwin-${arch}/looptrace.node`));
      assert.deepEqual([bytes.readUInt32LE(0), bytes.readUInt32LE(4)], [0xfeedfacf, cpu]);
      assert.ok(bytes.includes('napi_register_module_v1'));
    });
  }
});
