'use strict';
// Two handles of each kind from the foreign addon, which each call back three times.

const { foreignSpots } = require('../../addon/spots');

const { say, settings, start } = globalThis.witness;

if (settings.loaded === 'after') start();
for (const [spot, watch] of Object.entries(foreignSpots(settings.foreign, { times: 3 }))) {
  for (const name of [`${spot} a`, `${spot} b`]) {
    watch(() => {
      say(name);
      queueMicrotask(() => say(`${name} microtask`));
      process.nextTick(say, `${name} tick`);
    });
  }
}
if (settings.loaded === 'before') start();
