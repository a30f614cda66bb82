'use strict';
// node check.js agreement|soundness COUNT [FIRST_SEED [FAMILY]]
// Checks generated programs one after another, and prints `{ faults, figures }` as JSON. A program
// has at most one fault for each detail. The figures are for `all`, each detail and each family.

const { drainsOf, faultsOfShape, placesBySpans } = require('../oracle/shape');
const { FAMILIES, generate } = require('./generate');
const { asObserved, runModel, virtualClock } = require('./loop');
const { randomSource } = require('./random');
const { delaysFrom, runReal } = require('./real');

const JUDGED_DETAILS = ['stacks', 'tasks'];
const DELAYED_RUNS = 3;
const DELAYED_RUNS_WITHOUT_MODEL = 14;
const MODEL_RUNS = 40;
const figures = { all: {} };

function count(name, ...groups) {
  for (const group of ['all', ...groups]) {
    figures[group] ??= {};
    figures[group][name] = (figures[group][name] ?? 0) + 1;
  }
}

const labelsOf = (marks) => marks.map(({ label }) => label);
const placesOf = (marks) =>
  Array.from(marks, (mark) => `${mark.label}:${mark.phase}/${mark.queue}`);

function* differences(what, actual, expected, by = 'the model') {
  if (String(actual) !== String(expected)) yield `${what}: ${actual}\n${by}: ${expected}`;
}

const missedMarks = ({ labels }, { order, by = 'Node' }) =>
  differences(`${by} ran`, order.toSorted(), labels.toSorted(), 'the program has');

function* disagreements(program, run) {
  const { order, steps, trace } = run;
  count('runs');
  yield* missedMarks(program, run);
  const model = program.replays ? runModel(program.source, asObserved(steps)) : undefined;
  if (model) yield* differences(trace ? 'traced Node' : 'untraced Node', steps, model.steps);
  if (trace === undefined) return;
  const bySpans = placesBySpans(trace);
  yield* differences('the trace', labelsOf(bySpans), order, 'Node');
  yield* differences('marks()', placesOf(trace.marks()), placesOf(bySpans), 'events()');
  // Under `explore` the loop sleeps by another clock than the trace's.
  if (!process.env.LOOPTRACE_RUN) yield* faultsOfShape(trace);
  if (model === undefined) return;
  yield* differences('events()', placesOf(bySpans), placesOf(model.marks));
  yield* differences('drains', drainsOf(bySpans), model.drains);
}

const faultsOf = ({ detail = 'untraced' }, texts) =>
  Array.from(texts, (text) => ({ detail, text })).slice(0, 1);

const sometimesDelayed = (random) => (random.chance(0.5) ? delaysFrom(random) : undefined);

async function* agreement(program, random) {
  for (const detail of [undefined, 'drains', 'tasks', 'stacks']) {
    const run = await runReal(program, { detail, delays: sometimesDelayed(random) });
    yield* faultsOf(run, disagreements(program, run));
  }
}

function* unsoundVerdicts({ family }, { order, detail, trace }, witnesses) {
  const tally = (name) => count(name, detail, family);
  for (const [index, second] of order.entries()) {
    for (const first of order.slice(0, index)) {
      const answer = trace.why(second, first);
      const flip = witnesses.find(({ order }) => order.indexOf(second) < order.indexOf(first));
      tally('pairs');
      tally(answer.verdict);
      if (answer.verdict === 'race' && flip) tally('racesSeenBothWays');
      if (answer.first !== first) yield `${first} ran first, but: ${answer.explanation}`;
      if (answer.verdict !== 'guaranteed' || !flip) continue;
      tally('unsound');
      yield `${answer.explanation}\nThis run was ${order}\nBut ${flip.by} ran ${flip.order}`;
    }
  }
}

async function* soundness(program, random) {
  // One detail sees the program at its own pace, and the other under delays.
  const undelayed = random.pick(JUDGED_DETAILS);
  const runs = [];
  for (const detail of JUDGED_DETAILS) {
    const delays = detail === undelayed ? undefined : delaysFrom(random);
    runs.push(await runReal(program, { detail, delays }));
  }
  for (let left = program.runsInModel ? DELAYED_RUNS : DELAYED_RUNS_WITHOUT_MODEL; left > 0; left--)
    runs.push(await runReal(program, { delays: delaysFrom(random) }));

  // The virtual clock reaches orders that real delays seldom do.
  const witnesses = runs.map(({ order }) => ({ order, by: 'Node' }));
  for (let left = program.runsInModel ? MODEL_RUNS : 0; left > 0; left--) {
    const { marks } = runModel(program.source, virtualClock(random));
    const witness = { order: labelsOf(marks), by: 'the model' };
    yield* faultsOf(witness, missedMarks(program, witness));
    witnesses.push(witness);
  }
  for (const run of runs) {
    yield* faultsOf(run, disagreements(program, run));
    if (run.trace) yield* faultsOf(run, unsoundVerdicts(program, run, witnesses));
  }
}

async function main([name, programs, firstSeed = 0, onlyFamily]) {
  const check = { agreement, soundness }[name];
  if (onlyFamily !== undefined && !FAMILIES.includes(onlyFamily))
    throw new Error(`the families are ${[...new Set(FAMILIES)].join(', ')}`);
  const faults = [];
  for (let seed = Number(firstSeed), left = Number(programs); left > 0; seed++) {
    const program = generate(seed);
    const { family, features, source } = program;
    if (onlyFamily !== undefined && family !== onlyFamily) continue;
    left--;
    count('programs', family);
    const details = new Set();
    for await (const { detail, text } of check(program, randomSource(`delays ${seed}`))) {
      if (!details.has(detail)) faults.push({ seed, family, features, detail, text, source });
      details.add(detail);
    }
    if (details.size > 0) count('faultyPrograms', family);
    for (const detail of details) {
      figures[detail] ??= {};
      figures[detail].faultyPrograms = (figures[detail].faultyPrograms ?? 0) + 1;
    }
  }
  console.log(JSON.stringify({ faults, figures }));
  if (faults.length > 0) {
    console.error(`seed ${faults[0].seed}: ${faults[0].text.replaceAll('\n', ' ')}`);
    process.exitCode = 1;
  }
}

main(process.argv.slice(2));
