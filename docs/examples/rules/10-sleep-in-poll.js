// With nothing else to do, the loop sleeps in poll until the nearest timer is due.
setTimeout(() => {
  console.log('first');
  setTimeout(() => console.log('second'), 200);
}, 100);
