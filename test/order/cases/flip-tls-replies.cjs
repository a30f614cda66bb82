// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const tls = require('node:tls');
const key = Buffer.alloc(16, 1);
const o = { ciphers: 'PSK+HIGH', maxVersion: 'TLSv1.2' };
const s = tls
  .createServer({ ...o, pskCallback: () => key }, (c) => {
    c.on('data', (d) => {
      for (const q of String(d)) io((q === 'A') === F, () => c.write(q));
    });
  })
  .listen(0, '127.0.0.1', () => {
    const c = tls.connect(
      {
        ...o,
        port: s.address().port,
        host: '127.0.0.1',
        checkServerIdentity() {},
        pskCallback: () => ({ psk: key, identity: 'x' }),
      },
      () => {
        c.write('A');
        c.write('B');
      },
    );
    let n = 0;
    c.on('data', (d) => {
      console.log(String(d));
      if (++n === 2) {
        c.end();
        s.close();
      }
    });
  });
