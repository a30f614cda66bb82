// The .cjs and .mjs files are the same. The body of an ES module runs inside a microtask drain.
process.nextTick(() => console.log('tick'));
Promise.resolve().then(() => console.log('promise'));
