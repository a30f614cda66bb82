'use strict';
// Every regular expression that matches changes `RegExp.$1` and its kin, which the program may be
// about to read. They cannot be assigned, so they are put back by a match that gives the same.

const NAMES = ['$`', '$&', "$'", '$1', '$2', '$3', '$4', '$5', '$6', '$7', '$8', '$9', '$+'];
const BLOCK = 256;
const { exec } = RegExp.prototype;
const Statics = /** @type {import('../runtime/addon').Untyped} */ (RegExp);

/** @returns {string[]} */
const read = () => NAMES.map((name) => Statics[name]);

/**
 * A pattern for so many characters. V8 needs stack for each repetition, so they go in blocks.
 * @param {number} count
 * @returns {string}
 */
function any(count) {
  if (count < BLOCK) return `[^]{${count}}`;
  return `(?:${'[^]'.repeat(BLOCK)}){${Math.floor(count / BLOCK)}}${any(count % BLOCK)}`;
}

/**
 * @param {string[]} statics
 * @param {string} input the text that was searched, unless the program has assigned another
 */
function matchAgain([left, match, right, ...groups], input) {
  const start = left.length;
  const subject =
    input.length === start + match.length + right.length ? input : left + match + right;
  const lookarounds = groups.map((group) => {
    const ahead = subject.indexOf(group, start);
    const capture = `(${any(group.length)})`;
    return ahead === -1
      ? `(?<=(?=${capture})${any(start - subject.lastIndexOf(group, start))})`
      : `(?=${any(ahead - start)}${capture})`;
  });
  const pattern = new RegExp(lookarounds.join('') + any(match.length), 'y');
  pattern.lastIndex = start;
  exec.call(pattern, subject);
}

/**
 * @template T
 * @param {() => T} fn
 */
function keepingRegExpStatics(fn) {
  const { input } = Statics;
  const before = read();
  try {
    return fn();
  } finally {
    if (read().some((text, index) => text !== before[index])) matchAgain(before, input);
    Reflect.set(RegExp, 'input', input);
  }
}

module.exports = keepingRegExpStatics;
