'use strict';
// Where a position was written, through source maps. The addon asks once for each position.

const keepingRegExpStatics = require('./regexp-statics');

/**
 * @param {Pick<import('./internals').Internals, 'modules' | 'process' | 'sourceMappers'>} internals
 * @param {string} file
 * @param {number} line
 * @param {number} column
 * @returns {[string, number, number]}
 */
function locate({ modules, process, sourceMappers }, file, line, column) {
  /** @param {string} name */
  const asPath = (name) => (name.startsWith('file:///') ? modules.url.fileURLToPath(name) : name);

  return keepingRegExpStatics(() => {
    for (const mapper of sourceMappers) {
      const mapped = mapper(asPath(file), line, column);
      if (mapped) return mapped;
    }
    const mayHaveMap = process.sourceMapsEnabled || process.env.NODE_V8_COVERAGE;
    const map = mayHaveMap ? modules.sourceMaps.findSourceMap(file) : undefined;
    const entry = map?.findEntry(line - 1, column - 1);
    return entry?.originalSource === undefined
      ? [asPath(file), line, column]
      : [asPath(entry.originalSource), entry.originalLine + 1, entry.originalColumn + 1];
  });
}

module.exports = { locate };
