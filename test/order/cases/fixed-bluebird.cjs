// fixed: "step 1" < "step 2"; "step 2" < "read a"; "read a" < "all read"; "read c" < "all read"
const Bluebird = require('bluebird');
const stat = Bluebird.promisify(require('node:fs').stat);
const work = (label) => stat(__filename).then(() => console.log(label));
Bluebird.mapSeries(['step 1', 'step 2'], work)
  .then(() => Bluebird.map(['read a', 'read b', 'read c'], work, { concurrency: 2 }))
  .then(() => console.log('all read'));
