'use strict';
// node check.js agreement|soundness COUNT [FIRST_SEED]
// Checks generated programs one after another, and prints `{ faults, figures }` as JSON.

const { drainsOf, faultsOfShape, placesBySpans } = require('../oracle/shape');
const { generate } = require('./generate');
const { asObserved, runModel, virtualClock } = require('./loop');
const { randomSource } = require('./random');
const { delaysFrom, runReal } = require('./real');

const DELAYED_RUNS = 4;
const MODEL_RUNS = 20;
const figures = { programs: 0, runs: 0 };

const count = (name) => {
  figures[name] = (figures[name] ?? 0) + 1;
};
const labelsOf = (marks) => marks.map(({ label }) => label);
const placesOf = (marks) =>
  Array.from(marks, (mark) => `${mark.label}:${mark.phase}/${mark.queue}`);

function* differences(what, actual, expected) {
  if (String(actual) !== String(expected)) yield `${what}: ${actual}\nthe model: ${expected}`;
}

function* disagreements({ source }, { order, trace }) {
  count('runs');
  const model = runModel(source, asObserved(order));
  yield* differences(trace ? 'traced Node' : 'untraced Node', order, labelsOf(model.marks));
  if (trace === undefined) return;
  const bySpans = placesBySpans(trace);
  yield* differences('marks()', placesOf(trace.marks()), placesOf(model.marks));
  yield* differences('events()', placesOf(bySpans), placesOf(model.marks));
  yield* differences('drains', drainsOf(bySpans), model.drains);
  yield* faultsOfShape(trace);
}

async function* agreement(program, random) {
  for (const detail of [undefined, 'drains', 'tasks', 'stacks']) {
    const delays = random.chance(0.5) ? delaysFrom(random) : undefined;
    yield* disagreements(program, await runReal(program, { detail, delays }));
  }
}

function* unsoundVerdicts({ order, trace }, witnesses) {
  for (const [index, second] of order.entries()) {
    for (const first of order.slice(0, index)) {
      const answer = trace.why(second, first);
      const flip = witnesses.find(({ order }) => order.indexOf(second) < order.indexOf(first));
      count('pairs');
      count(answer.verdict);
      if (answer.verdict === 'race' && flip) count('racesSeenBothWays');
      if (answer.first !== first) yield `${first} ran first, but: ${answer.explanation}`;
      if (answer.verdict === 'guaranteed' && flip)
        yield `${answer.explanation}\nBut ${flip.by} ran ${flip.order}`;
    }
  }
}

async function* soundness(program, random) {
  const runs = [await runReal(program, { detail: 'stacks' })];
  for (let index = 0; index < DELAYED_RUNS; index++) {
    const detail = index === 0 ? 'tasks' : undefined;
    runs.push(await runReal(program, { detail, delays: delaysFrom(random) }));
  }
  for (const run of runs) yield* disagreements(program, run);

  // The virtual clock reaches orders that real delays seldom do.
  const witnesses = runs.map(({ order }) => ({ order, by: 'Node' }));
  for (let index = 0; index < MODEL_RUNS; index++) {
    const { marks } = runModel(program.source, virtualClock(random));
    witnesses.push({ order: labelsOf(marks), by: 'the model' });
  }
  for (const run of runs) if (run.trace) yield* unsoundVerdicts(run, witnesses);
}

async function main([name, programs, firstSeed = 0]) {
  const check = { agreement, soundness }[name];
  const faults = [];
  for (; figures.programs < programs; figures.programs++) {
    const seed = Number(firstSeed) + figures.programs;
    const program = generate(seed);
    for await (const fault of check(program, randomSource(`delays ${seed}`))) {
      faults.push(`Seed ${seed}: ${fault}\n${program.source}`);
      break;
    }
  }
  console.log(JSON.stringify({ faults, figures }));
}

main(process.argv.slice(2));
