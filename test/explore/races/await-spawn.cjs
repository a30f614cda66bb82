// needs: await-spawn@4.0.1
// mended in: await-spawn@4.0.2
// https://github.com/ralphtheninja/await-spawn/pull/16
// The promise settles on 'exit', which can come before the child's output has been read.
const spawn = require('await-spawn');

function fail(why) {
  console.error('RACE:', why);
  process.exit(1);
}

async function run(script) {
  const output = String(await spawn('sh', ['-c', script]));
  if (output !== 'done\n') fail(`the output was ${JSON.stringify(output)}`);
}
run('echo done');
run('sleep 0.1; echo done');
