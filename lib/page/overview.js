'use strict';
// The strip that shows how busy the whole recording was, and which part the timeline shows.

const { byId, hatch, onPress, prepare } = require('./dom');

/** @typedef {import('./view')} View */

// In the order of lt_load.
const COLORS = ['callback', 'tick', 'microtask', 'gc'];
const HEADROOM = 7;

const canvas = /** @type {HTMLCanvasElement} */ (byId('overview'));

/** @param {View} view */
function drawOverview(view) {
  const surface = prepare(canvas);
  const { pen, width, height, color } = surface;
  const { overview, thread, holes } = view.recording;
  const slots = overview.length / COLORS.length;
  /** @param {number} time */
  const xOf = (time) => ((time - thread.start) / (thread.end - thread.start || 1)) * width;

  const colors = COLORS.map(color);
  for (let x = 0; x < width; x++) {
    const first = Math.floor((x * slots) / width);
    const count = Math.max(Math.floor(((x + 1) * slots) / width) - first, 1);
    let y = height;
    for (const [layer, fill] of colors.entries()) {
      let sum = 0;
      for (let slot = first; slot < first + count; slot++)
        sum += overview[slot * COLORS.length + layer];
      if (sum === 0) continue;
      const size = Math.max((sum / count / 255) * (height - HEADROOM), y === height ? 1 : 0);
      y -= size;
      pen.fillStyle = fill;
      pen.fillRect(x, y, 1, size);
    }
  }

  for (const { start, end } of holes)
    hatch(surface, Math.max(xOf(start), 0), Math.min(xOf(end), width), HEADROOM);

  pen.fillStyle = color('warning');
  for (const { start, end } of thread.findings) {
    pen.fillRect(xOf(start), 0, Math.max(xOf(end) - xOf(start), 3), 4);
  }

  const left = Math.max(xOf(view.from), 0);
  const right = Math.min(Math.max(xOf(view.to), left + 2), width);
  pen.fillStyle = color('page');
  pen.globalAlpha = 0.62;
  pen.fillRect(0, 0, left, height);
  pen.fillRect(right, 0, width - right, height);
  pen.globalAlpha = 1;
  if (thread.since > 0) {
    const edge = xOf(thread.since);
    const label = '← only in the overview';
    const size = pen.measureText(label).width + 16;
    pen.fillStyle = color('panel');
    pen.fillRect(edge - size, height / 2 - 9, size, 18);
    pen.fillStyle = color('text');
    pen.fillRect(edge, 0, 1, height);
    pen.fillText(label, edge - size + 8, height / 2);
  }
  if (left < 1 && right > width - 1) return;
  pen.strokeStyle = color('accent');
  pen.lineWidth = 2;
  pen.strokeRect(left, 1, right - left, height - 2);
}

/**
 * A drag picks a stretch, and a click moves there.
 * @param {View} view
 */
function attachOverview(view) {
  const { start, end } = view.recording.thread;
  /** @param {number} x */
  const timeAt = (x) => start + (x / canvas.clientWidth) * (end - start);
  onPress(canvas, ({ offsetX }) => ({
    drag: (x) => view.show(timeAt(Math.min(x, offsetX)), timeAt(Math.max(x, offsetX))),
    click: () => view.pan(timeAt(offsetX) - (view.from + view.to) / 2),
  }));
}

module.exports = { attachOverview, drawOverview };
