// The .cjs and .mjs files are the same. An ES module's body may run inside a microtask drain.
process.nextTick(() => console.log('tick'));
Promise.resolve().then(() => console.log('promise'));
