'use strict';
// The body of an ES module runs inside a step of Node's loader, which is named after it here.

const { native } = require('../runtime/native');
const { TOP_LEVEL } = require('../trace/kinds');
const { onLookUp } = require('./patch');

/** @type {import('.').MakePatch} */
module.exports = ({ bindings }) =>
  onLookUp(bindings.moduleWrap.ModuleWrap.prototype, ['evaluate', 'evaluateSync'], ({ url }) => {
    const site = url.startsWith('file:') && native.usersSite(TOP_LEVEL, url, 1, 1);
    if (site) native.nameStep(site);
  });
