// The map: a picture's tracks, cut into lines of a chosen number of bytes.

import { element, stretch } from "padscan/dom.js";
import { amount, notation } from "padscan/figures.js";

/** A line has `width` bits. Each box that is drawn is noted with its cell. @typedef {{width: number, cacheLine: number, boxes: Map<Element, Cell>}} Pen */

/** @param {Cell} cell */
function cellName({ member, fill, isUnused }) {
  return member?.name ?? (isUnused ? "unused" : fill);
}

/** @param {Cell} cell */
function classesOf({ member, fill, isUnused }) {
  const isData = fill === "data";
  const classes = [fill, isData && `tint-${member?.tint}`, isUnused && "unused", isData && member?.padding_inside && "holds-padding", member?.is_reused && "reused"];
  return classes.filter(Boolean).join(".");
}

/** The classes of all the boxes that these tracks will have. @param {Track[]} tracks @returns {string[]} */
export function classesIn(tracks) {
  return tracks.flatMap(({ cells }) => cells.flatMap((cell) => [...classesOf(cell).split("."), ...classesIn(cell.tracks ?? [])]));
}

/** @param {Pen} pen @param {Cell} cell @param {string} style @param {string} text */
function box(pen, cell, style, text) {
  const base = cell.member?.parent?.is_base && cell.fill !== "padding" ? cell.member.parent.name : undefined;
  const title = `${cellName(cell)}: ${amount(cell.end - cell.start)} at ${notation(cell.start)}`;
  const drawn = element(`div.box.${classesOf(cell)}`, { style, title }, text && element("span", { "data-owner": base }, text));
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
    const text = isWideEnough && !cell.isUnused ? name : "";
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

/** @param {Pen} pen @param {Track} track @param {HTMLElement} parent @returns {Generator<void>} */
function* drawTrack(pen, track, parent) {
  const { cells, alternative } = track;
  const isNamed = cells.some((cell) => cell.member === alternative && cell.fill === "data");
  const caption = alternative && !isNamed && element("p.caption", {}, "as ", element("b", {}, alternative.name));
  const drawn = element("div.track", { "data-from": track.start, "data-to": track.end }, caption);
  parent.append(drawn);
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
      if (from > track.start && from % pen.cacheLine === 0 && !cell.isUnused) made.classList.add("cache-line");
      drawn.append(made, (pen.width > 8 && !isFolded && magnified(pen, here, track.divided, from)) || "");
      yield;
    }
    for (const union of here) {
      if (!union.tracks || union.start < from) continue;
      drawn.append(element("p.union-title", {}, `${cellName(union)} at ${notation(union.start)} is one of:`));
      yield* drawAlternatives(pen, union.tracks, drawn);
    }
    from = to;
  }
}

/** @param {Pen} pen @param {Track[]} tracks @param {HTMLElement} parent */
function* drawAlternatives(pen, tracks, parent) {
  const choices = parent.appendChild(element("div.inset.choices"));
  for (const track of tracks) yield* drawTrack(pen, track, choices);
}

/** Draws a line at each step. @param {Pen} pen @param {Picture} picture @param {HTMLElement} pane */
export function* drawMap(pen, { tracks, size }, pane) {
  const step = pen.width === 8 ? 1 : Math.max(pen.width / 8, 8);
  const ticks = Array.from({ length: pen.width / step }, (_, tick) => element("span", {}, step === 1 ? `+${tick}b` : `+${(tick * step) / 8}`));
  const style = `--gutter:${Math.max(notation(size).length, 3) + 2}ch`;
  const drawn = pane.appendChild(element("div", { style }, element("div.ruler", {}, ticks)));
  yield* tracks[0].alternative ? drawAlternatives(pen, tracks, drawn) : drawTrack(pen, tracks[0], drawn);
}
