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
  const placeOf = (/** @type {Item} */ item) => item.module ?? item.file ?? "";
  // A module has types of its own beside its inner modules.
  const own = items.filter((item) => folder && placeOf(item) === folder).map(typeTile);
  for (const item of items.filter((inner) => !folder || placeOf(inner) !== folder)) {
    const [file, { bytes = 0, wasted = 0 }] = [placeOf(item), item];
    const slash = file.indexOf("/", folder.length + 1);
    const path = slash < 0 ? file : file.slice(0, slash);
    const name = path ? `${path.slice(namedFrom ? namedFrom.length + 1 : 0)}${slash < 0 || item.module ? "" : "/"}` : "no source file";
    const tile = tiles.get(path) ?? { name, bytes: 0, wasted: 0, ...(path && { to: { folder: path }, inside: () => folderTiles(path) }) };
    tiles.set(path, { ...tile, bytes: tile.bytes + bytes, wasted: tile.wasted + wasted });
  }
  if (tiles.size > 1 || own.length) return [...tiles.values(), ...own];
  const [only = folder] = tiles.keys();
  return only === folder ? items.map(typeTile) : folderTiles(only, folder && namedFrom);
}

/** @param {StaticTile} tile @returns {Tile} */
function staticTile({ name, bytes, wasted, link, inside }) {
  const item = linked(link);
  return { name, bytes, wasted, ...(item && { to: { type: keyOf(item) } }), ...(inside && { inside: () => inside.map(staticTile) }) };
}

function staticData() {
  const key = legend([["padding", "padding"], ["", "An area is a variable's bytes. A coloured one leads to its type."]]);
  return element("div.statics", {}, element("h2", {}, "Where the static data is"), treemap(index.statics.map(staticTile), "padding"), key);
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
  return element("div", {}, element("h2", {}, isByFolder ? "Where the types are declared" : "Where the bytes are"), folder && breadcrumbs(folder), treemap(tiles, waste), key);
}

/** @param {string} folder */
function rankedSavings(folder) {
  const isHere = (/** @type {Item | undefined} */ item) => !item || isInFolder(item, folder);
  const savings = index.savings.filter(({ link }) => isHere(linked(link)));
  const largest = savings.reduce((most, { bytes }) => Math.max(most, bytes), 1);
  const draw = (/** @type {Index["savings"][0]} */ { link, subject, bytes, text }) => {
    const item = linked(link);
    const name = item ? element("a", { href: addressOf({ type: keyOf(item), tab: "change" }), title: item.name }, shortName(item)) : element("code", {}, subject);
    const style = `--share:${(100 * bytes) / largest}%`;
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
  const maps = [index.statics.length > 0 && !folder && staticData(), index.treemap && whereTheBytesAre(index.treemap, folder)].filter(Boolean);
  return element(
    "div.overview",
    {},
    type && element("p.callout.bad", {}, "This report has no type ", element("code", {}, type), "."),
    totals.length > 0 && element("ul.totals", {}, totals),
    maps.length > 0 && element("div.answers", {}, element("div.maps", {}, maps), rankedSavings(folder)),
    textReport(),
    element("div.notes", {}, index.notes.map((note) => sentence(note))),
  );
}
