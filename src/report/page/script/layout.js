// A type's strip, map and table, kept in step: what is picked in one is marked in all.

import { index } from "padscan/data.js";
import { around, button, byId, element, reveal, stretch } from "padscan/dom.js";
import { amount, counted, notation } from "padscan/figures.js";
import { drawGradually, drawUntil, scrollPane } from "padscan/gradual.js";
import { classesIn, drawMap } from "padscan/map.js";
import { drawMembers } from "padscan/members.js";
import { canOpen, compose, liesIn } from "padscan/picture.js";
import { legend } from "padscan/sections.js";
import { drawStrip } from "padscan/strip.js";

const MOST_LINE_BYTES = 64;

/** @param {number} bits */
function usualLineBytes(bits) {
  const most = innerWidth < 600 ? 16 : 32;
  return Math.min(bits <= 8 * 96 ? 8 : bits <= 8 * 1024 ? 16 : 32, most, index.cache_line);
}

/** @param {Member} member @returns {string} */
function pathOf({ parent, name }) {
  return parent ? `${pathOf(parent)} › ${name}` : name;
}

/** @param {Member} member */
function inWords(member) {
  const { start, size } = member;
  const length = size === null ? "of unknown size" : amount(size);
  if (start === null) return `${pathOf(member)}: ${length}, at an unknown offset`;
  const byte = Math.floor(start / 8);
  const place = `byte ${byte} (0x${byte.toString(16)})${start % 8 ? `, bit ${start % 8}` : ""}`;
  return `${pathOf(member)}: ${length} at ${place}, in cache line ${Math.floor(byte / index.cache_line)}`;
}

export class LayoutView {
  strip = element("div");
  map = element("div.map", { id: "map", tabindex: 0, role: "img", "aria-label": "A map of the bytes that the table of members lists" });
  table = element("div.members", { id: "members", tabindex: 0, role: "treegrid", "aria-label": "Members" });
  status = element("p.picked", { role: "status" });
  scale = element("span.scale");
  key = element("div");

  /** @param {NonNullable<Sheet["layout"]>} layout @param {Viewpoint} viewpoint */
  constructor(layout, viewpoint) {
    this.layout = layout;
    this.viewpoint = viewpoint;
    this.picture = compose(layout, viewpoint.opened);
    this.marks = drawStrip(this.picture, index.cache_line);
    /** @type {Map<Element, Cell>} */
    this.boxes = new Map();
    const zoomOut = button("−", () => this.zoom(2), { "aria-label": "Zoom out", title: "Zoom out (-)" });
    const zoomIn = button("+", () => this.zoom(0.5), { "aria-label": "Zoom in", title: "Zoom in (+)" });
    const tools = element("div.toolbar", {}, this.status, element("div.zoom", {}, zoomOut, this.scale, zoomIn));
    this.drawn = element("div.layout", {}, this.strip, tools, element("div.panes", {}, this.map, this.table), this.key);
    this.listen();
    this.draw();
  }

  get lineBytes() {
    return this.viewpoint.lineBytes ?? usualLineBytes(this.layout.size);
  }

  get picked() {
    return this.picture.members.find((member) => member.id === this.viewpoint.picked);
  }

  draw() {
    const [tableTop, mapTop] = [this.table.scrollTop, this.map.scrollTop];
    this.strip.replaceChildren(this.marks.drawn);
    this.key.replaceChildren(this.legend());
    this.table.style.setProperty("--figure", `${Math.max(notation(this.layout.size).length + 3, 6)}ch`);
    drawGradually(this.table, drawMembers(this.picture, this.table), () => this.markRow());
    scrollPane(this.table, tableTop);
    this.drawBytes(mapTop);
    this.describePicked();
  }

  /** @param {number} top How far the map is then scrolled. */
  drawBytes(top) {
    this.boxes = new Map();
    const pen = { width: this.lineBytes * 8, cacheLine: index.cache_line * 8, boxes: this.boxes };
    drawGradually(this.map, drawMap(pen, this.picture, this.map), () => this.markBoxes());
    scrollPane(this.map, top);
    this.scale.textContent = `${this.lineBytes === 1 ? "8 bits" : counted(this.lineBytes, "byte")} a line`;
    requestAnimationFrame(() => this.markWindow());
  }

  /** Explains only the marks that this type has. */
  legend() {
    const { linesPerTick } = this.marks;
    /** @type {[string, string][]} */
    const marks = [
      ["padding", "padding"],
      ["padding.unused", "unused by this alternative"],
      ["holds-padding", "has padding inside"],
      ["hidden", "hidden pointer or tag"],
      ["unknown", "unknown"],
      ["reused", "in reused tail padding"],
      ["cache-line", `a cache line starts${linesPerTick > 1 ? ` (on the strip, one in ${linesPerTick})` : ""}`],
    ];
    const hasBits = this.picture.members.some(({ start, size }) => (start ?? 0) % 8 || (size ?? 0) % 8);
    const units = `Offsets and sizes are bytes${hasBits ? "; 2+5b means 2 bytes and 5 bits" : ""}.`;
    const used = new Set(classesIn(this.picture.tracks));
    if (this.picture.size > index.cache_line * 8) used.add("cache-line");
    return legend([...marks.filter(([classes]) => classes.split(".").every((name) => used.has(name))), ["", units]]);
  }

  markBoxes() {
    const { picked } = this;
    if (picked) this.boxes.forEach((cell, drawn) => drawn.classList.toggle("marked", liesIn(cell.member, picked)));
  }

  markRow() {
    const row = this.viewpoint.picked && this.table.querySelector(`#${this.viewpoint.picked}`);
    this.table.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    if (!row) return;
    row.setAttribute("aria-selected", "true");
    this.table.setAttribute("aria-activedescendant", row.id);
  }

  describePicked() {
    const { picked, marks } = this;
    this.status.textContent = picked ? inWords(picked) : "Pick a member or its bytes.";
    marks.pick.hidden = !picked || picked.start === null;
    marks.pick.style.cssText = stretch(picked?.start ?? 0, picked?.size ?? 0, this.picture.size);
  }

  lines() {
    return [.../** @type {NodeListOf<HTMLElement>} */ (this.map.querySelectorAll(".line"))];
  }

  /** Where the part of the map that is scrolled into view starts and ends. */
  visibleBits() {
    const { top, bottom } = this.map.getBoundingClientRect();
    let [from, to] = [this.picture.size, 0];
    for (const drawn of this.lines()) {
      const at = drawn.getBoundingClientRect();
      if (at.top > bottom) break;
      if (at.bottom > top) [from, to] = [Math.min(from, Number(drawn.dataset.from)), Math.max(to, Number(drawn.dataset.to))];
    }
    return [from, Math.min(to, this.picture.size)];
  }

  markWindow() {
    const [from, to] = this.visibleBits();
    this.marks.window.hidden = to <= from || to - from === this.picture.size;
    this.marks.window.style.cssText = stretch(from, to - from, this.picture.size);
  }

  /** @param {Member | null | undefined} member @param {HTMLElement[]} panes Those that scroll to it. */
  pick(member, panes = [this.map, this.table]) {
    if (!member) return;
    this.viewpoint.picked = member.id;
    this.describePicked();
    this.markBoxes();
    this.markRow();
    for (const pane of panes) {
      const marked = () => pane.querySelector(".marked, [aria-selected]");
      drawUntil(pane, marked);
      const target = marked();
      if (target) reveal(pane, target);
      // In a narrow window the table lies below the map, in a pane that scrolls as well.
      if (target && pane === this.table && document.activeElement === pane) reveal(byId("content"), target);
    }
  }

  /** @param {number} factor */
  zoom(factor) {
    const lineBytes = Math.max(1, Math.min(this.lineBytes * factor, MOST_LINE_BYTES));
    const [first] = this.visibleBits();
    this.viewpoint.lineBytes = lineBytes;
    this.drawBytes(0);
    const lineThere = () => this.lines().find((drawn) => Number(drawn.dataset.to) > first);
    drawUntil(this.map, lineThere);
    const there = first > 0 && lineThere();
    if (there) scrollPane(this.map, there.getBoundingClientRect().top - this.lines()[0].getBoundingClientRect().top);
    this.pick(this.picked, [this.map]);
  }

  /** @param {Member | null | undefined} member */
  toggle(member) {
    if (!member || !canOpen(member)) return;
    const { opened } = this.viewpoint;
    if (!opened.delete(member.id)) opened.add(member.id);
    this.picture = compose(this.layout, opened);
    this.marks = drawStrip(this.picture, index.cache_line);
    this.draw();
    this.pick(member);
  }

  /** @param {string} key @returns {(() => void) | undefined} */
  actionOf(key) {
    const [{ members }, { picked }] = [this.picture, this];
    const step = (/** @type {number} */ rows) => () =>
      this.pick(members[Math.max(0, Math.min((picked ? members.indexOf(picked) : -1) + rows, members.length - 1))]);
    return {
      ArrowDown: step(1),
      ArrowUp: step(-1),
      PageDown: step(15),
      PageUp: step(-15),
      Home: step(-Infinity),
      End: step(Infinity),
      ArrowRight: () => picked?.isOpen || this.toggle(picked),
      ArrowLeft: () => (picked?.isOpen ? this.toggle(picked) : this.pick(picked?.parent)),
      Enter: () => /** @type {HTMLElement | null} */ (this.table.querySelector("[aria-selected] a"))?.click(),
    }[key];
  }

  listen() {
    const inBox = (/** @type {Event} */ event) => this.boxes.get(around(event, ".box") ?? this.map)?.member;
    const inRow = (/** @type {Event} */ event) => this.picture.members.find(({ id }) => id === around(event, ".member")?.id);
    this.map.addEventListener("click", (event) => this.pick(inBox(event), [this.table]));
    this.map.addEventListener("dblclick", (event) => this.toggle(inBox(event)));
    this.map.addEventListener("scroll", () => this.markWindow());
    this.table.addEventListener("click", (event) => (around(event, ".opener") ? this.toggle(inRow(event)) : this.pick(inRow(event), [this.map])));
    this.strip.addEventListener("click", (event) => {
      const { left, width } = this.strip.getBoundingClientRect();
      const bit = ((event.clientX - left) / width) * this.picture.size;
      this.pick(this.picture.tracks.flatMap((track) => track.cells).find((cell) => cell.member && cell.end > bit)?.member);
    });
    this.drawn.addEventListener("keydown", (event) => {
      const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
      const action = factor ? () => this.zoom(factor) : around(event, ".members") && this.actionOf(event.key);
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }
}
