'use strict';
// `node -r looptrace/register`: a flight recorder, set up by the LOOPTRACE_ variables. Whatever
// goes wrong here, the program runs. Every Node from 12 on runs this file.

/**
 * Deno, or Node's permission model, may let this file be loaded and no other.
 * @param {unknown} error
 */
function sayCannotLoad(error) {
  const { deno } = process.versions;
  const reason = deno
    ? `looptrace cannot trace Deno ${deno}: it needs Node`
    : Object(error).message;
  // Deno may stop to ask before it shows a variable.
  const isUnderCommand = !deno && String(process.env.NODE_OPTIONS).includes('&notices=');
  if (!isUnderCommand)
    require('fs').writeSync(2, `looptrace: not recording: ${reason.split('\n')[0]}\n`);
}

try {
  require('./hooks/regexp-statics')(() => require('./preload/start')(__filename));
} catch (error) {
  try {
    sayCannotLoad(error);
  } catch {
    // There is no stderr.
  }
}
