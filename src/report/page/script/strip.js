// The strip: a whole type on one line, with its holes and its cache lines.

import { element, stretch } from "padscan/dom.js";

/** With more cache lines than this, only some have a tick. */
const MOST_TICKS = 80;
/** With more lanes than this, each would be thinner than a pixel. */
const MOST_BANDS = 28;

/** @param {{start: number, end: number, fill: Fill, isUnused?: boolean, member?: Member | null}[]} cells @param {number} size */
export function band(cells, size) {
  const mark = (/** @type {typeof cells[0]} */ { start, end, fill, isUnused, member }) => {
    const style = stretch(start, end - start, size);
    if (fill !== "data") return element(`i.${fill}${isUnused ? ".unused" : ""}`, { style });
    // A closed member is hatched as high as its share of padding.
    const share = (100 * (member?.padding_inside ?? 0)) / (member?.size || 1);
    return share > 0 && element("i.padding.nested", { style: `${style};height:${share}%` });
  };
  return element("div.band", {}, cells.map(mark));
}

/** @param {Picture} picture @param {number} cacheLineBytes */
export function drawStrip({ tracks, size }, cacheLineBytes) {
  const cacheLines = size / 8 / cacheLineBytes;
  const linesPerTick = 2 ** Math.max(0, Math.ceil(Math.log2(cacheLines / MOST_TICKS)));
  const ticks = cacheLines > 1 && element("div.ticks", { style: `background-size:${(100 * linesPerTick) / cacheLines}% 100%` });
  const bands = tracks.length > MOST_BANDS ? [band([{ start: 0, end: size, fill: "alternatives" }], size)] : tracks.map((track) => band(track.cells, size));
  const [window, pick] = [element("div.window"), element("div.pick", { hidden: "" })];
  const drawn = element("div.strip", { style: `min-height:${bands.length * 3}px`, role: "img", "aria-label": "The whole type, with its padding and its cache lines" }, bands, ticks, window, pick);
  return { drawn, window, pick, linesPerTick };
}
