// fixed: "one" < "two"; "two" < "three"; "one" < "four"
import fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

await fs.readFile(new URL(import.meta.url));
console.log('one');
await sleep(5);
console.log('two');
await import('node:zlib');
console.log('three');
await fs.readdir('.');
console.log('four');
