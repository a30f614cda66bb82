// A chain of immediates holds back nothing: the loop goes round between its steps.
let isDone = false;
setTimeout(() => {
  console.log('timer, while the chain runs');
  isDone = true;
}, 20);
setImmediate(function step() {
  if (isDone) console.log('chain ends');
  else setImmediate(step);
});
