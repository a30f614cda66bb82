'use strict';
// Starts a recorder in each spot in turn, or in one of the queues that are drained after it.

const { foreignSpots } = require('../../addon/spots');
const { CALLBACKS, PROCESS_EVENTS, QUEUES, sayEverywhere } = require('./spots');

const { settings, start } = globalThis.witness;
const spots = Object.entries(
  settings.foreign ? foreignSpots(settings.foreign) : { ...CALLBACKS, ...PROCESS_EVENTS },
);
const enterQueue = QUEUES[settings.queue] ?? ((fn) => fn());

(function next() {
  if (spots.length === 0) return;
  const [name, enterSpot] = spots.shift();
  enterSpot(() =>
    enterQueue(() => {
      const recording = start();
      sayEverywhere(name, () => {
        recording.stop();
        setImmediate(next);
      });
    }),
  );
})();
