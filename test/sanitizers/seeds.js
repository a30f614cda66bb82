'use strict';
// Packs traces with 4 KiB chunks into inputs for fuzz_reader.c, one for each of its queries.
//
//   node seeds.js [--extremes] FOLDER TRACE...

const fs = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');

const [HEADER, CHUNK, CHUNK_HEADER, STALLS] = [16384, 4096, 96, 4096];
const Plan = { stall: 104, cut: 184, from: 188, iteration: 192, limit: 194, query: 197, size: 256 };
const QUERIES = 11;
const BOARD_QUERY = 9;

/** Mutation seldom takes a number to the end of its range, where sums and casts overflow. */
function writeExtremes(name, input) {
  for (let at = 32; at < Plan.size + CHUNK_HEADER; at += 8) {
    if (at >= Plan.cut && at < Plan.size) continue;
    for (const bits of [52n, 63n, 64n]) {
      const copy = Buffer.from(input);
      copy.writeBigUInt64LE((1n << bits) - 2n, at);
      fs.writeFileSync(`${name}-${at}-${bits}`, copy);
    }
  }
}

const options = { extremes: { type: 'boolean' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [folder, ...files] = positionals;
fs.mkdirSync(folder, { recursive: true });
for (const [index, file] of files.entries()) {
  const bytes = fs.readFileSync(file);
  const plan = Buffer.alloc(Plan.size);
  bytes.copy(plan, 0, 0, Plan.stall);
  bytes.copy(plan, Plan.stall, STALLS, STALLS + Plan.cut - Plan.stall);
  const chunks = [];
  const end = bytes[27] ? HEADER + bytes.readUInt32LE(20) * CHUNK : bytes.length;
  // Without its checksum, a board is judged by its entries.
  const board = Buffer.concat([Buffer.alloc(8), bytes.subarray(end + 8)]);
  for (let at = HEADER; at < end; at += CHUNK)
    chunks.push(bytes.subarray(at, at + CHUNK_HEADER + bytes.readUInt16LE(at + 8)));
  for (let query = 0; query < QUERIES; query++) {
    plan[Plan.query] = query;
    // Half of them begin as slices, or with a tight limit.
    for (const [turn, field] of [Plan.from + 1, Plan.iteration, Plan.limit].entries())
      plan[field] = (index + query) % 6 === turn ? 3 : 0;
    const name = `${folder}/${path.basename(file)}-${query}`;
    const input = Buffer.concat([plan, ...(query === BOARD_QUERY ? [board] : chunks)]);
    fs.writeFileSync(name, input);
    if (values.extremes) writeExtremes(name, input);
  }
}
