'use strict';
// The page's data, and the only way in which elements are made: strings go in as text.

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {import('./data').PageData} */
const data = JSON.parse(byId('data').textContent ?? '');

/** @typedef {Node | string | false | undefined} Child */

/**
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
  return parent;
}

/**
 * @param {string} selector a tag and its classes, as in `p.hint`
 * @param {Child[]} children
 */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const made = document.createElement(tag);
  made.classList.add(...classes);
  return fill(made, children);
}

/**
 * Clears a canvas, at the screen's resolution, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11.5px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  const style = getComputedStyle(canvas);
  /** @param {string} name */
  const color = (name) => style.getPropertyValue(`--${name}`);
  return { pen, width, height, color };
}

/**
 * Strikes through a stretch of which nothing is known.
 * @param {ReturnType<typeof prepare>} surface
 * @param {number} left
 * @param {number} right
 * @param {number} top
 */
function hatch({ pen, height, color }, left, right, top) {
  const SPACING = 9;
  const area = new Path2D();
  area.rect(left, top, Math.max(right - left, 3), height - top);
  pen.save();
  pen.clip(area);
  pen.fillStyle = color('panel');
  pen.globalAlpha = 0.7;
  pen.fill(area);
  pen.strokeStyle = color('faint');
  pen.lineWidth = 1;
  pen.globalAlpha = 0.45;
  pen.beginPath();
  for (let x = left - height; x < right; x += SPACING) {
    pen.moveTo(x, height);
    pen.lineTo(x + height, 0);
  }
  pen.stroke();
  pen.restore();
}

/**
 * Follows a press on a canvas. One that hardly moves is a click.
 * @param {HTMLCanvasElement} canvas
 * @param {(press: PointerEvent) => { drag(x: number): void, click(): void }} begin
 */
function onPress(canvas, begin) {
  canvas.onpointerdown = (press) => {
    if (press.button !== 0) return;
    const { drag, click } = begin(press);
    const over = new AbortController();
    const { signal } = over;
    let isDrag = false;
    /** @param {PointerEvent} move */
    function follow(move) {
      isDrag ||= Math.abs(move.offsetX - press.offsetX) > 3;
      if (isDrag) drag(move.offsetX);
    }
    canvas.setPointerCapture(press.pointerId);
    canvas.addEventListener('pointermove', follow, { signal });
    canvas.addEventListener('pointerup', () => isDrag || click(), { signal });
    canvas.addEventListener('lostpointercapture', () => over.abort(), { signal });
  };
}

/** The keys act on the timeline, and a row that was chosen is soon replaced. */
const focusTimeline = () => byId('timeline').focus({ preventScroll: true });

module.exports = { byId, data, element, fill, focusTimeline, hatch, onPress, prepare };
