'use strict';
// Whether a promise's executor puts its resolvers where other code can call them, as a sleep that can
// be cut short does. No hook reports that, nor the later call, so the executor's text is read. A
// match only ever withholds a proof.

const { runInNewContext } = require('node:vm');
const { native } = require('../runtime/native');

const LONGEST = 4000;

// Made in a context of their own, so that their matches leave the program's `RegExp.$1` alone.
/** @type {{ PARAMETERS: RegExp, storing: (names: string) => RegExp }} */
const { PARAMETERS, storing } = runInNewContext(String.raw`({
  PARAMETERS: /^new [^(]*\(\s*(?:async\s*)?(?:function[^(]*)?\(?\s*([\w$]+)(?:\s*,\s*([\w$]+))?/,
  storing: (names) => new RegExp(
    // An assignment, other than a declaration, of a resolver, a function or a literal; or a list's method.
    '(?<!(?:const|let|var)\\s+[\\w$]+\\s*)(?<![=!<>])=\\s*(?:(?:' + names + ')(?![\\w$])|async\\b|function\\b|[[{]|\\([^()]*\\)\\s*=>|[\\w$]+\\s*=>)' +
    '|\\.(?:push|unshift|set|add)\\([^;]*?(?<![\\w$.])(?:' + names + ')(?![\\w$])'),
})`);

/** @type {Map<number, boolean>} */
const bySite = new Map();

/**
 * The expression that begins there, up to the end of its arguments.
 * @param {[string, number, number]} position a script's text, and a line and a column from 0
 */
function callAt([source, line, column]) {
  let start = 0;
  for (let left = line; left > 0; left--) start = source.indexOf('\n', start) + 1;
  const text = source.slice(start + column, start + column + LONGEST);
  for (let at = 0, depth = 0; at < text.length; at++) {
    if (text[at] === '(') depth++;
    else if (text[at] === ')' && --depth === 0) return text.slice(0, at);
  }
  return text;
}

/** @param {number} site of the `new Promise` that is running */
module.exports = function storesResolvers(site) {
  if (!bySite.has(site)) {
    const position = native.sourceOfCaller();
    const text = position ? callAt(position) : '';
    const names = PARAMETERS.exec(text)?.slice(1).filter(Boolean).join('|').replaceAll('$', '\\$');
    bySite.set(site, names !== undefined && storing(names).test(text));
  }
  return bySite.get(site);
};
