// A delay of 0 is 1 ms. Whether that has passed when the loop starts is a matter of luck.
setTimeout(() => console.log('timeout'), 0);
setImmediate(() => console.log('immediate'));
