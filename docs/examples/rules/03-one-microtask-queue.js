// Reactions, the code after await and queueMicrotask all join one first-in first-out queue.
async function resume() {
  await null;
  console.log('await');
}
Promise.resolve().then(() => console.log('then'));
queueMicrotask(() => console.log('queueMicrotask'));
resume();
Promise.reject().catch(() => console.log('catch'));
Promise.resolve().finally(() => console.log('finally'));
