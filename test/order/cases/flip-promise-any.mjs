// flips: "cache missed" < "got value"
import { pbkdf2 } from 'node:crypto';
import { promisify } from 'node:util';

const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow) => promisify(pbkdf2)('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
async function fromCache() {
  await io(F);
  console.log('cache missed');
  throw new Error('miss');
}
await Promise.any([fromCache(), io(!F)]);
console.log('got value');
