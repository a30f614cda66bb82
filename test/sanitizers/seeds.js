'use strict';
// Packs traces with 4 KiB chunks into inputs for fuzz_reader.c, one for each of its queries.
//
//   node seeds.js FOLDER TRACE...

const fs = require('node:fs');
const path = require('node:path');

const [HEADER, CHUNK, CHUNK_HEADER, STALLS] = [16384, 4096, 96, 4096];
const Plan = { stall: 104, cut: 184, from: 188, iteration: 192, limit: 194, query: 197, size: 256 };
const QUERIES = 11;
const BOARD_QUERY = 9;

const [folder, ...files] = process.argv.slice(2);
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
    fs.writeFileSync(
      `${folder}/${path.basename(file)}-${query}`,
      Buffer.concat([plan, ...(query === BOARD_QUERY ? [board] : chunks)]),
    );
  }
}
