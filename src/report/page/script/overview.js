// The first screen: where the bytes are, and what would save the most.

import { addressOf, shortName, typeLink } from "padscan/address.js";
import { index, keyOf, linked, listed } from "padscan/data.js";
import { byId, element } from "padscan/dom.js";
import { memory } from "padscan/figures.js";
import { isInFolder } from "padscan/search.js";
import { legend, sentence, shortList } from "padscan/sections.js";
import { treemap } from "padscan/treemap.js";

/** @param {Item} item @returns {Tile} */
function typeTile(item) {
  return { name: item.short ?? item.name, bytes: item.bytes ?? 0, wasted: item.wasted ?? 0, to: { type: keyOf(item) } };
}

/** The folders and files in a folder, or the types in a file. @param {string} folder @returns {Tile[]} */
function folderTiles(folder, namedFrom = folder) {
  const items = listed.filter((item) => isInFolder(item, folder));
  /** @type {Map<string, Tile>} */
  const tiles = new Map();
  for (const { file = "", bytes = 0, wasted = 0 } of items) {
    const slash = file.indexOf("/", folder.length + 1);
    const path = slash < 0 ? file : file.slice(0, slash);
    const name = path ? `${path.slice(namedFrom ? namedFrom.length + 1 : 0)}${slash < 0 ? "" : "/"}` : "no source file";
    const tile = tiles.get(path) ?? { name, bytes: 0, wasted: 0, ...(path && { to: { folder: path }, inside: () => folderTiles(path) }) };
    tiles.set(path, { ...tile, bytes: tile.bytes + bytes, wasted: tile.wasted + wasted });
  }
  if (tiles.size > 1) return [...tiles.values()];
  const [only = folder] = tiles.keys();
  return only === folder ? items.map(typeTile) : folderTiles(only, folder && namedFrom);
}

/** @param {string} folder */
function breadcrumbs(folder) {
  const names = folder.split("/");
  const crumb = (/** @type {string} */ name, /** @type {number} */ position) =>
    name ? [" / ", element("a", { href: addressOf({ folder: names.slice(0, position + 1).join("/") }) }, name)] : [];
  return element("nav.breadcrumbs", { "aria-label": "Folders" }, element("a", { href: "#" }, "all folders"), names.flatMap(crumb));
}

/** @param {NonNullable<Index["treemap"]>} about @param {string} folder */
function whereTheBytesAre({ caption, waste, by_folder: isByFolder, others }, folder) {
  const tiles = isByFolder ? folderTiles(folder) : [...listed.map(typeTile), ...others];
  const key = legend([["padding", waste], ["", caption]]);
  return element("div", {}, element("h2", {}, "Where the bytes are"), folder && breadcrumbs(folder), treemap(tiles), key);
}

/** @param {string} folder */
function rankedSavings(folder) {
  const isHere = (/** @type {Item | undefined} */ item) => !item || isInFolder(item, folder);
  const savings = index.savings.filter(({ link }) => isHere(linked(link)));
  const draw = (/** @type {Index["savings"][0]} */ { link, subject, bytes, text }) => {
    const item = linked(link);
    const name = item ? element("a", { href: addressOf({ type: keyOf(item), tab: "change" }), title: item.name }, shortName(item)) : element("code", {}, subject);
    const style = `--share:${Math.min((100 * bytes) / savings[0].bytes, 100)}%`;
    return element("li", { style }, name, element("b.good", {}, memory(bytes)), element("span.faint", {}, text));
  };
  const ranking = savings.length ? shortList("ol.savings", savings, draw) : element("p.faint", {}, "No saving was found here.");
  return element("div", {}, element("h2", {}, "What to change first"), ranking);
}

/** What the terminal would print, with a link for each name that only one type has. */
function textReport() {
  const text = /** @type {DocumentFragment} */ (/** @type {HTMLTemplateElement} */ (byId("text")).content.cloneNode(true));
  /** @type {Map<string | null, number | undefined>} */
  const links = new Map();
  for (const { name, number } of listed) links.set(name, links.has(name) ? undefined : number);
  for (const cell of text.querySelectorAll("td.name")) {
    const link = typeLink(links.get(cell.textContent));
    if (link) cell.replaceChildren(link);
  }
  return text;
}

/** @param {Place} place */
export function overview({ folder, type }) {
  const totals = index.totals.map(({ figure, caption }) => element("li", {}, element("b", {}, figure), " ", caption));
  return element(
    "div.overview",
    {},
    type && element("p.callout.bad", {}, "This report has no type ", element("code", {}, type), "."),
    totals.length > 0 && element("ul.totals", {}, totals),
    index.treemap && element("div.answers", {}, whereTheBytesAre(index.treemap, folder), rankedSavings(folder)),
    textReport(),
    element("div.notes", {}, index.notes.map((note) => sentence(note))),
  );
}
