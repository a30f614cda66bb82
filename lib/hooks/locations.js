'use strict';
// Where a position was written, through source maps. The addon asks once for each position.

const keepingRegExpStatics = require('./regexp-statics');

/**
 * @param {Pick<import('./internals').Internals, 'modules' | 'process' | 'sourceMappers'>} internals
 * @returns {import('../runtime/addon').Links['locate']}
 */
module.exports = (internals) => {
  const { fileURLToPath } = internals.modules.url;
  const { findSourceMap } = internals.modules.sourceMaps;

  /** @param {string} file */
  const asPath = (file) => (file.startsWith('file:///') ? fileURLToPath(file) : file);

  /** @type {import('../runtime/addon').Links['locate']} */
  function locate(file, line, column) {
    for (const mapper of internals.sourceMappers) {
      const mapped = mapper(asPath(file), line, column);
      if (mapped) return mapped;
    }
    const mayHaveMap =
      internals.process.sourceMapsEnabled || internals.process.env.NODE_V8_COVERAGE;
    const entry = mayHaveMap ? findSourceMap(file)?.findEntry(line - 1, column - 1) : undefined;
    return entry?.originalSource === undefined
      ? [asPath(file), line, column]
      : [asPath(entry.originalSource), entry.originalLine + 1, entry.originalColumn + 1];
  }

  return (...position) => keepingRegExpStatics(() => locate(...position));
};
