'use strict';
// Found through NODE_PATH by a worker that starts after `chdir`; see ../../tree.js.

require('../../../runners/node-test');
