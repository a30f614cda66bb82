// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const net = require('node:net');
const s = net
  .createServer((c) => {
    const t = setTimeout(() => c.end('late'), 60);
    io(F, () => {
      console.log('A');
      clearTimeout(t);
      if (c.writable) c.end('ok');
    });
  })
  .listen(0, '127.0.0.1', () =>
    net.connect(s.address().port, '127.0.0.1').once('data', () => {
      console.log('B');
      s.close();
    }),
  );
