// needs: tarn@2.0.0
// mended in: tarn@3.0.2
// https://github.com/Vincit/tarn.js/pull/48
// A resource that arrives after its creation has timed out is never destroyed.
const { pbkdf2 } = require('node:crypto');
const { Pool } = require('tarn');

function fail(why) {
  console.error('RACE:', why);
  process.exit(1);
}

let alive = 0;
const pool = new Pool({
  min: 0,
  max: 1,
  createTimeoutMillis: 80,
  propagateCreateError: true,
  create(done) {
    alive++;
    pbkdf2('secret', 'salt', 100, 16, 'sha256', done);
  },
  destroy: () => alive--,
});
pool
  .acquire()
  .promise.then((key) => pool.release(key))
  .catch(() => {}) // timing out is allowed
  .then(() => pool.destroy());
process.on('beforeExit', () => alive === 0 || fail('a resource outlived the pool'));
