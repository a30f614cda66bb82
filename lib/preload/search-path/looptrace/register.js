'use strict';
// Found through NODE_PATH by a worker that starts after `chdir`; see ../../tree.js.

module.exports = require('../../../register');
