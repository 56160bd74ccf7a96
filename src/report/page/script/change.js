// Two layouts side by side, with each member joined to its new place.

import { button, element } from "padscan/dom.js";
import { amount, counted, notation } from "padscan/figures.js";
import { legend } from "padscan/sections.js";
import { band } from "padscan/strip.js";

/** A shorter run of members that keep their order is not folded. */
const LEAST_FOLDED = 4;
/** With fewer members than this, nothing is folded. */
const FEW_SLOTS = 16;
const SVG = "http://www.w3.org/2000/svg";

/** Runs of unmarked slots that stand together on both sides, less one slot at each end. @param {Slot[]} slots */
function foldableRuns(slots) {
  /** @type {{starts: number[], length: number}[]} */
  const runs = [];
  for (let first = 0, end = 1; first < slots.length; first = end++) {
    const { partner, mark } = slots[first];
    if (partner === undefined || mark) continue;
    while (slots[end]?.partner === partner + end - first && !slots[end].mark) end++;
    if (end - first >= LEAST_FOLDED + 2) runs.push({ starts: [first + 1, partner + 1], length: end - first - 2 });
  }
  return slots.length < FEW_SLOTS ? [] : runs;
}

/** @param {Slot} slot */
function drawSlot({ name, start, size, fill, mark }) {
  const label = element("span.name", {}, element("b", {}, name), mark && element("em", {}, mark));
  const selector = `li.slot.${fill}${mark ? ".changed" : ""}`;
  const length = element("span.length", { title: size === null ? undefined : amount(size) }, (size ?? 0) % 8 ? notation(size) : `${notation(size)} B`);
  return element(selector, {}, element("span.start", {}, notation(start)), label, length);
}

/** @param {SVGElement} canvas @param {[HTMLElement, HTMLElement][]} pairs */
function drawRibbons(canvas, pairs) {
  const { top, width } = canvas.getBoundingClientRect();
  const middle = width / 2;
  const ribbon = (/** @type {HTMLElement[]} */ ends) => {
    const [left, right] = ends.map((end) => end.getBoundingClientRect());
    const path = document.createElementNS(SVG, "path");
    const curve = (/** @type {number} */ from, /** @type {number} */ to, /** @type {number} */ x) => `C${middle} ${from - top} ${middle} ${to - top} ${x} ${to - top}`;
    path.setAttribute("d", `M0 ${left.top - top}${curve(left.top, right.top, width)}V${right.bottom - top}${curve(right.bottom, left.bottom, 0)}Z`);
    if (ends[0].matches(".changed")) path.classList.add("changed");
    return path;
  };
  const ribbons = pairs.map(ribbon);
  canvas.replaceChildren(...ribbons.filter((path) => !path.matches(".changed")), ...ribbons.filter((path) => path.matches(".changed")));
}

/** Both sides to one scale. @param {Side[]} sides */
function scaled(sides) {
  const most = Math.max(...sides.map((side) => side.size), 1);
  const row = (/** @type {Side} */ { title, size, slots }) => {
    const cells = slots.map(({ start, size: length, fill }) => ({ start, end: start + (length ?? 0), fill }));
    const strip = element("div.strip", { style: `width:${(100 * size) / most}%` }, band(cells, size));
    return [element("span", {}, title), element("div", {}, strip), element("b.number", {}, amount(size))];
  };
  return element("div.scaled", {}, sides.filter((side) => side.slots.length).flatMap(row));
}

/** @param {[Side, Side]} sides */
export function drawChange(sides) {
  const canvas = document.createElementNS(SVG, "svg");
  canvas.setAttribute("aria-hidden", "true");
  const lists = sides.map((side) => element("ol", { "aria-label": side.title, tabindex: -1 }));
  let runs = foldableRuns(sides[0].slots);

  /** One element for each slot. The slots of a folded run share theirs. @param {Side} side @param {number} which */
  function drawSide({ slots }, which) {
    /** @type {HTMLElement[]} */
    const drawn = [];
    const runsByStart = new Map(runs.map((run) => [run.starts[which], run]));
    while (drawn.length < slots.length) {
      const run = runsByStart.get(drawn.length);
      if (!run) {
        drawn.push(drawSlot(slots[drawn.length]));
        continue;
      }
      const members = slots.slice(drawn.length, drawn.length + run.length).filter((slot) => slot.fill !== "padding");
      const unfold = button(`⋮ ${counted(members.length, "member")} in the same order`, () => {
        runs = runs.filter((other) => other !== run);
        redraw();
        lists[which].focus({ preventScroll: true });
      });
      const fold = element("li.slot.fold", {}, unfold);
      for (let count = 0; count < run.length; count++) drawn.push(fold);
    }
    lists[which].replaceChildren(...new Set(drawn));
    return drawn;
  }

  /** @type {Map<HTMLElement, HTMLElement>} */
  let joined = new Map();
  function redraw() {
    const [left, right] = sides.map(drawSide);
    joined = new Map(sides[0].slots.flatMap(({ partner, fill }, position) => (partner === undefined || fill === "padding" ? [] : [[left[position], right[partner]]])));
  }

  redraw();
  const [before, after] = sides.map((side) => element("h3", {}, side.title));
  const style = `--figure:${notation(Math.max(sides[0].size, sides[1].size)).length + (sides.some(({ slots }) => slots.some(({ start }) => start % 8)) ? 4 : 1)}ch`;
  const columns = element("div.sides", { style }, before, element("span"), after, lists[0], element("div.ribbons", {}, canvas), lists[1]);
  // Names wrap and folds open, so the ribbons follow the size of the whole.
  const observer = new ResizeObserver(() => (columns.isConnected ? drawRibbons(canvas, [...joined]) : observer.disconnect()));
  observer.observe(columns);
  const key = legend([["padding", "padding"], ["", "Offsets and sizes are bytes; 2+5b means 2 bytes and 5 bits."]]);
  return element("div.change", {}, scaled(sides), columns, key);
}
