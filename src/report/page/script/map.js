// The map: a picture's tracks, cut into lines of a chosen number of bytes.

import { element, stretch } from "./dom.js";
import { amount, notation } from "./figures.js";

/** @typedef {{width: number, cacheLine: number, boxes: Map<Element, Cell>}} Pen */

/** @param {Cell} cell */
function cellName({ member, fill }) {
  return member?.name ?? (fill === "unknown" ? "unknown" : "unused");
}

/** @param {Pen} pen @param {Cell} cell @param {string} style @param {string} text */
function box(pen, cell, style, text) {
  const { member, fill } = cell;
  const base = member?.parent?.is_base && fill !== "padding" ? member.parent.name : undefined;
  const title = `${cellName(cell)}: ${amount(cell.end - cell.start)} at ${notation(cell.start)}`;
  const drawn = element(`div.box.${fill}`, { style, title }, text && element("span", { "data-owner": base }, text));
  if (fill === "data") drawn.classList.add(`tint-${member?.tint}`);
  if (!member) drawn.classList.add("unused");
  if (member?.holds_padding && fill === "data") drawn.classList.add("holds-padding");
  if (member?.is_reused) drawn.classList.add("reused");
  pen.boxes.set(drawn, cell);
  return drawn;
}

/** @param {string} selector @param {number} from @param {number} to @param {HTMLElement[]} boxes */
function line(selector, from, to, boxes) {
  return element(selector, { "data-from": from, "data-to": to }, element("span.offset", {}, notation(from)), element("div.boxes", {}, boxes));
}

/** The boxes of the cells that lie between two bits. @param {Pen} pen @param {Cell[]} cells @param {number} from @param {number} to */
function boxesBetween(pen, cells, from, to) {
  return cells.map((cell) => {
    const [start, end] = [Math.max(cell.start, from), Math.min(cell.end, to)];
    const isWideEnough = (end - start) * 17 > to - from;
    const name = cell.fill === "padding" ? (cell.start < from ? "" : notation(cell.end - cell.start)) : cellName(cell);
    const text = isWideEnough && (cell.member || cell.fill !== "padding") ? name : "";
    const drawn = box(pen, cell, stretch(start - from, end - start, to - from), text);
    if (cell.start < from) drawn.classList.add("continued");
    if (cell.end > to) drawn.classList.add("continues");
    return drawn;
  });
}

/** A line for each byte that bit-fields divide. @param {Pen} pen @param {Cell[]} cells @param {number[][]} runs @param {number} from */
function magnified(pen, cells, runs, from) {
  const lines = [];
  for (const [start, end] of runs) {
    for (let byte = Math.max(start, from); byte < Math.min(end, from + pen.width); byte += 8) {
      const here = cells.filter((cell) => cell.start < byte + 8 && cell.end > byte);
      if (here.length === 1 && here[0].fill === "padding") continue;
      lines.push(line("div.line.bits", byte, byte + 8, boxesBetween(pen, here, byte, byte + 8)));
    }
  }
  return lines.length > 0 && element("div.inset.magnified", {}, element("p.caption", {}, "bit by bit"), lines);
}

/** @param {Pen} pen @param {Track} track @returns {HTMLElement} */
function drawTrack(pen, track) {
  const { cells, alternative } = track;
  const isNamed = cells.some((cell) => cell.member === alternative && cell.fill === "data");
  const caption = alternative && !isNamed && element("p.caption", {}, "as ", element("b", {}, alternative.name));
  const drawn = element("div.track", { "data-from": track.start, "data-to": track.end }, caption);
  for (let from = track.start - (track.start % pen.width), first = 0; from < track.end; ) {
    while (cells[first].end <= from) first++;
    const cell = cells[first];
    const wholeLines = cell.start <= from ? Math.floor((cell.end - from) / pen.width) : 0;
    const to = from + pen.width * (wholeLines > 2 || (cell.tracks && wholeLines) ? wholeLines : 1);
    let last = first;
    while (cells[last + 1]?.start < to) last++;
    const here = cells.slice(first, last + 1);
    // The alternatives' own tracks show a union's later lines.
    if (!(cell.tracks && cell.start < from && wholeLines)) {
      const isFolded = to - from > pen.width;
      const boxes = isFolded ? [box(pen, cell, stretch(0, 1, 1), `${cellName(cell)} ⋮ ${amount(to - from)}, folded`)] : boxesBetween(pen, here, from, to);
      const made = line(isFolded ? "div.line.folded" : "div.line", from, to, boxes);
      if (from > track.start && from % pen.cacheLine === 0 && cell.member) made.classList.add("cache-line");
      drawn.append(made, (pen.width > 8 && !isFolded && magnified(pen, here, track.divided, from)) || "");
    }
    for (const { start, tracks } of here) {
      if (tracks && start >= from) drawn.append(drawAlternatives(pen, tracks));
    }
    from = to;
  }
  return drawn;
}

/** @param {Pen} pen @param {Track[]} tracks */
function drawAlternatives(pen, tracks) {
  return element("div.inset.choices", {}, tracks.map((track) => drawTrack(pen, track)));
}

/** @param {Picture} picture @param {number} lineBytes @param {number} cacheLineBytes */
export function drawMap({ tracks, size }, lineBytes, cacheLineBytes) {
  const pen = { width: lineBytes * 8, cacheLine: cacheLineBytes * 8, boxes: /** @type {Pen["boxes"]} */ (new Map()) };
  const step = lineBytes === 1 ? 1 : Math.max(lineBytes, 8);
  const ticks = Array.from({ length: pen.width / step }, (_, tick) => element("span", {}, lineBytes === 1 ? `:${tick}` : `+${(tick * step) / 8}`));
  const body = tracks[0].alternative ? drawAlternatives(pen, tracks) : drawTrack(pen, tracks[0]);
  const style = `--gutter:${Math.max(notation(size).length, 3) + 2}ch`;
  return { drawn: element("div", { style }, element("div.ruler", {}, ticks), body), boxes: pen.boxes };
}
