'use strict';
// Whether a promise's executor puts its resolvers where other code can call them, as a sleep that can
// be cut short does. No hook reports that, nor the later call, so the executor's text is read. A
// match only ever withholds a proof. A regular expression would change the program's `RegExp.$1`.

const { native } = require('../runtime/native');

const LONGEST = 4000;
const DECLARING = new Set(['const', 'let', 'var']);
const COLLECTING = new Set(['push', 'unshift', 'set', 'add']);
// These begin a value that can hold a resolver.
const HOLDING = new Set(['async', 'function', '[', '{']);

/** @type {Map<number, boolean>} */
const bySite = new Map();

/** @param {string} character */
function classOf(character) {
  if (character <= ' ') return 'space';
  if ('=!<>'.includes(character)) return 'comparison';
  return '()[]{},;:.?+-*/%&|^~\'"`\\'.includes(character) ? 'single' : 'word';
}

/**
 * The tokens between the parentheses of the call that begins there.
 * @param {[string, number, number]} position a script's text, and a line and a column from 0
 */
function argumentsAt([source, line, column]) {
  let start = 0;
  for (let left = line; left > 0; left--) start = source.indexOf('\n', start) + 1;
  /** @type {string[]} */
  const tokens = [];
  let depth = 0;
  let previous = '';
  for (const character of source.slice(start + column, start + column + LONGEST)) {
    if (character === ')' && --depth === 0) break;
    const sort = classOf(character);
    if (depth > 0 && sort !== 'space')
      tokens.push(sort === previous && sort !== 'single' ? tokens.pop() + character : character);
    if (character === '(') depth++;
    previous = sort;
  }
  return tokens;
}

/** @param {string[]} tokens of a function; none if they only name one */
function parametersOf(tokens) {
  const end = tokens.findIndex((token) => token === ')' || token === '=>');
  const head = end === -1 ? [] : tokens.slice(0, end);
  return head.slice(head.indexOf('(') + 1).filter((token) => classOf(token[0]) === 'word');
}

/** @param {string[]} tokens of an executor */
function isStoring(tokens) {
  const resolvers = parametersOf(tokens);
  /** @param {number} at */
  const isResolver = (at) => resolvers.includes(tokens[at]) && tokens[at - 1] !== '.';
  /** @param {number} at */
  const isArrow = (at) => tokens[(tokens[at] === '(' ? tokens.indexOf(')', at) : at) + 1] === '=>';
  /** @param {number} at */
  function isResolverInStatement(at) {
    while (at < tokens.length && tokens[at] !== ';' && !isResolver(at)) at++;
    return isResolver(at);
  }
  /** @param {string} token @param {number} at */
  const stores = (token, at) =>
    token === '='
      ? !DECLARING.has(tokens[at - 2]) &&
        (isResolver(at + 1) || HOLDING.has(tokens[at + 1]) || isArrow(at + 1))
      : COLLECTING.has(token) && tokens[at - 1] === '.' && isResolverInStatement(at);
  return resolvers.length > 0 && tokens.some(stores);
}

/** @param {number} site of the `new Promise` that is running */
module.exports = function storesResolvers(site) {
  if (!bySite.has(site)) {
    const position = native.sourceOfCaller();
    bySite.set(site, position !== undefined && isStoring(argumentsAt(position)));
  }
  return bySite.get(site);
};
