'use strict';
// A seeded tangle of work in every spot. `settings.mischief` names what else its steps may do.

const { AsyncLocalStorage, createHook } = require('node:async_hooks');
const vm = require('node:vm');
const { isMainThread, threadId, Worker } = require('node:worker_threads');
const { foreignSpots } = require('../../addon/spots');
const { randomSource } = require('../../model/random');
const { CALLBACKS, QUEUES } = require('./spots');

const { say, settings, start } = globalThis.witness;
const { seed, mischief, workers = 0, rounds = 6, stepsPerRound = 40 } = settings;
const random = randomSource(`${seed} ${threadId}`);
const foreign = settings.foreign && foreignSpots(settings.foreign, settings);
const spots = Object.entries({ ...CALLBACKS, ...foreign });
const common = Object.entries({ ...QUEUES, timer: setTimeout, immediate: setImmediate });
const recordings = [];
let stepsLeft = 0;
let stepsOpen = 0;
let round = 0;
/** How many `process._tickCallback()` calls are under way; the stacks cannot tell queues apart then. */
let nestedDrains = 0;

const hook = createHook({ init() {}, before() {}, after() {}, destroy() {} });
const storage = new AsyncLocalStorage();
const MISCHIEF = {
  restart() {
    for (const recording of recordings.splice(0)) recording.stop();
    recordings.push(start());
  },
  overlap() {
    if (recordings.length < 3) recordings.push(start({ detail: random.pick(settings.details) }));
    else recordings.splice(random.below(3), 1)[0].stop();
  },
  snapshot: () => recordings[0].snapshot(),
  throw() {
    throw new Error('thrown');
  },
  reject: () => void Promise.reject(new Error('unhandled')),
  tickCallback() {
    nestedDrains++;
    try {
      process._tickCallback();
    } finally {
      nestedDrains--;
    }
  },
  makeCallback: () => require(settings.foreign).makeCallback(() => {}),
  stopLoop: () => require(settings.foreign).stopLoop(),
  script: () => vm.runInThisContext('1'),
  hooks: () => (random.chance(0.5) ? hook.enable() : hook.disable()),
  storage: () => storage.enterWith(round),
  gc: () => globalThis.gc({ type: 'minor' }),
};

function spawn(parent) {
  if (stepsLeft === 0) return;
  const id = `${round}.${stepsLeft--}`;
  const [spot, schedule] = random.pick(random.chance(0.6) ? common : spots);
  stepsOpen++;
  schedule(() => {
    const deed = mischief.length > 0 && random.chance(0.25) ? random.pick(mischief) : null;
    const label = `${id} ${spot} from ${parent}`;
    const known = nestedDrains > 0 ? { queue: queueOf(spot) } : undefined;
    try {
      say(label, known);
      for (let children = 1 + random.below(3); children > 0; children--) spawn(id);
      if (deed === null) return;
      MISCHIEF[deed]();
      say(`${id} after ${deed}`, known);
    } finally {
      if (--stepsOpen === 0) setImmediate(nextRound);
    }
  });
}

const queueOf = (spot) => (spot === 'tick' || spot === 'second round' ? 'tick' : 'microtask');

function nextRound() {
  if (++round > rounds) return;
  stepsLeft = stepsPerRound;
  spawn('the top');
}

for (const event of ['uncaughtException', 'unhandledRejection']) {
  process.on(event, (error) => {
    if (!/^(thrown|unhandled)$/.test(error.message)) {
      process._rawDebug(error);
      process.exit(1);
    }
    say(event);
  });
}
for (let count = 0; isMainThread && count < workers; count++) new Worker(__filename);
recordings.push(start());
nextRound();
