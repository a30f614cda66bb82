'use strict';
// Patterns in which timing decides who queues a piece of work, or whose promise it waits for.
//
// Each takes a place in a program (see `Writer#place`) and returns the statements to put there.
// Every mark still runs exactly once, and no generated `if` depends on timing: a trace cannot show
// a branch that was not taken.

const twice = (write) => [write(), write()];
const onceOrTwice = (random, write) => (random.chance(0.7) ? twice(write) : [write()]);

/** One `resolve` is handed to two pieces of work. */
function sharedResolver(at) {
  const rivals = twice(() => at.eventually(`resolve(${at.resolution()});`));
  return at.observed(`new Promise((resolve) => ${at.braces(rivals)})`);
}

/** The same, where `resolve` is itself the callback of one or both. */
function bareResolver(at) {
  const bare = () => at.random.pick([`setTimeout(resolve, ${at.delay()});`, 'io(resolve);']);
  const rivals = [bare(), at.random.chance(0.5) ? bare() : at.eventually('resolve();')];
  return at.observed(`new Promise((resolve) => ${at.braces(rivals)})`);
}

/** A hand-written timeout. Its timer may never run, so it has a `step` and no mark. */
function timeout(at) {
  const timer = at.name('t');
  const expire = `function ${timer}Expired() { step('${timer}Expired'); resolve(); }`;
  const body = [
    `const ${timer} = setTimeout(${expire}, ${at.delay()});`,
    at.eventually([`clearTimeout(${timer});`, `resolve(${at.resolution()});`]),
  ];
  return at.observed(`new Promise((resolve) => ${at.braces(body)})`);
}

/** `resolve` is stored, and called by work that was queued outside the executor. */
function deferred(at) {
  const settle = at.name('settle');
  const callers = onceOrTwice(at.random, () => at.eventually(`${settle}(${at.resolution()});`));
  const promise = at.observed(`new Promise((resolve) => { ${settle} = resolve; })`);
  const halves = at.random.chance(0.5) ? [callers, promise] : [promise, callers];
  return [`let ${settle};`, ...halves.flat()];
}

/** Racing callbacks append jobs to one chain of promises. */
function lock(at) {
  const tail = at.name('tail');
  const job = () => at.callback(at.random.chance(0.5) ? `return ${at.settledByWork()};` : []);
  const take = () => at.eventually(`${tail} = ${tail}.then(${job()});`);
  const first = at.random.chance(0.3) ? at.promise() : 'Promise.resolve()';
  return [`let ${tail} = ${first};`, ...twice(take), ...(at.random.chance(0.25) ? [take()] : [])];
}

/** A promise is resolved with another, which may or may not have settled by then. */
function adoption(at) {
  const inner = at.declare(at.settledByWork());
  const outer = at.random.pick([
    () => at.asyncCall(at.random.below(2), `return ${inner.name};`),
    () => `new Promise((resolve) => resolve(${inner.name}))`,
    () => `new Promise((resolve) => ${at.braces([at.eventually(`resolve(${inner.name});`)])})`,
  ])();
  const rivals = at.random.chance(0.5) ? [`${inner.name}.then(${at.callback()});`] : [];
  return [inner.statement, ...at.observed(outer), ...rivals];
}

/** A listener runs in whichever emit is first. */
function emitter(at) {
  const events = at.name('e');
  const emit = () => at.eventually(`${events}.emit('go');`);
  const onAndOff = () => {
    const listener = at.name('listener');
    const callback = at.callback(`${events}.off('go', ${listener});`);
    return [`const ${listener} = ${callback};`, `${events}.on('go', ${listener});`];
  };
  const subscribe = () =>
    at.random.pick([
      () => [`${events}.once('go', ${at.callback()});`],
      () => [`once(${events}, 'go').then(${at.callback()});`],
      () => [`new Promise((resolve) => ${events}.on('go', resolve)).then(${at.callback()});`],
      onAndOff,
    ])();
  // A late listener may miss the other emits, so it queues one of its own.
  const subscribeLate = () => at.eventually([...subscribe(), emit()]);
  const parties = at.random.pick([
    () => [...subscribe(), ...twice(emit)],
    () => [...subscribe(), ...twice(emit)],
    () => [subscribeLate(), emit()],
    () => twice(subscribeLate),
  ])();
  return [`const ${events} = new EventEmitter();`, ...parties];
}

/** A timer is put back at the end of its list, before or after it has run. */
function refresh(at) {
  const timer = at.name('t');
  const delay = at.delay();
  const sibling = `setTimeout(${at.callback()}, ${delay});`;
  const refresher = at.eventually(`${timer}.refresh();`);
  if (at.random.chance(0.75)) {
    // Once cleared, a timer ignores `refresh`. Otherwise a late one would run it again.
    const callback = at.callback(`clearTimeout(${timer});`);
    return [`const ${timer} = setTimeout(${callback}, ${delay});`, sibling, refresher];
  }
  const runs = at.name('runs');
  const callback = `function ${timer}Due() { step('${timer}Due'); ${runs}.shift()(); }`;
  return [
    `const ${runs} = [${at.callback(refresher)}, ${at.callback()}];`,
    `const ${timer} = setTimeout(${callback}, ${delay});`,
    sibling,
  ];
}

/** A timer that does not keep the loop alive. Whoever runs the program does that. */
function unref(at) {
  const timer = at.name('t');
  const change = `${timer}.${at.random.pick(['ref', 'unref'])}();`;
  return [
    `const ${timer} = setTimeout(${at.callback()}, ${at.delay()}).unref();`,
    ...(at.random.chance(0.5) ? [at.eventually(change)] : []),
  ];
}

// The chunks of these streams are functions, so each chunk brings its own mark.
const streamOptions = (at) => `objectMode: true, highWaterMark: ${at.random.pick([1, 16])}`;

function reader(at, stream, ends) {
  const sink = 'new Writable({ objectMode: true, write(chunk, _, done) { chunk(); done(); } })';
  const read = at.random.pick([
    `${stream}.on('data', (chunk) => chunk());`,
    `${stream}.on('readable', () => { for (let chunk; (chunk = ${stream}.read()); ) chunk(); });`,
    `call(async function () { for await (const chunk of ${stream}) chunk(); });`,
    `${stream}.pipe(${sink});`,
  ]);
  const lines = ends ? [read, `${stream}.on('end', ${at.callback()});`] : [read];
  return at.random.chance(0.85) ? [at.eventually(lines)] : lines;
}

/** One piece of work pushes into a stream's buffer, and another reads. */
function readable(at) {
  const stream = at.name('s');
  const push = () => `${stream}.push(${at.callback()});`;
  const ends = at.random.chance(0.6);
  const end = `${stream}.push(null);`;
  const last = () => (at.random.chance(0.5) ? end : at.eventually(end));
  return [
    `const ${stream} = new Readable({ ${streamOptions(at)}, read() {} });`,
    ...(ends ? [at.eventually([push(), last()])] : twice(() => at.eventually(push()))),
    ...reader(at, stream, ends),
  ];
}

/** The same through a PassThrough, whose write callbacks wait for the reader when it is full. */
function passThrough(at) {
  const stream = at.name('s');
  const write = () => `${stream}.write(${at.callback()}, ${at.callback()});`;
  const ends = at.random.chance(0.6);
  const end = () => `${stream}.end(${at.random.chance(0.5) ? at.callback() : ''});`;
  return [
    `const ${stream} = new PassThrough({ ${streamOptions(at)} });`,
    ...(ends ? [at.eventually([write(), end()])] : twice(() => at.eventually(write()))),
    ...reader(at, stream, ends),
  ];
}

/** Racing writes, of which the later one waits in the buffer while the earlier is under way. */
function writable(at) {
  const stream = at.name('s');
  const chunk = () =>
    at.callback(at.random.chance(0.75) ? at.eventually('done();') : 'done();', 'done');
  const write = () => at.eventually(`${stream}.write(${chunk()}, ${at.callback()});`);
  const options = `${streamOptions(at)}, write: (chunk, _, done) => chunk(done)`;
  return [`const ${stream} = new Writable({ ${options} });`, ...twice(write)];
}

/**
 * `runsInModel`: the model has everything that the pattern uses.
 * `replays`: each of its callbacks begins with a mark or a step, so the model can follow a real run.
 */
const feature = (write, { runsInModel = true, replays = runsInModel } = {}) => ({
  write,
  runsInModel,
  replays,
});

const FEATURES = {
  sharedResolver: feature(sharedResolver),
  bareResolver: feature(bareResolver, { replays: false }),
  timeout: feature(timeout),
  deferred: feature(deferred),
  lock: feature(lock),
  adoption: feature(adoption),
  emitter: feature(emitter),
  refresh: feature(refresh),
  unref: feature(unref),
  readable: feature(readable, { runsInModel: false }),
  passThrough: feature(passThrough, { runsInModel: false }),
  writable: feature(writable, { runsInModel: false }),
};

module.exports = { FEATURES };
