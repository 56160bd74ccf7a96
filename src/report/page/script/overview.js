// The first screen: where the bytes are, and what would save the most.

import { addressOf, shortName } from "./address.js";
import { index, keyOf, linked, listed } from "./data.js";
import { byId, element } from "./dom.js";
import { rounded } from "./figures.js";
import { isInFolder } from "./search.js";
import { legend, sentence, shortList } from "./sections.js";
import { treemap } from "./treemap.js";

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
function whereTheBytesAre({ caption, by_folder: isByFolder, others }, folder) {
  const tiles = isByFolder ? folderTiles(folder) : [...listed.map(typeTile), ...others.map((other) => ({ ...other, wasted: 0 }))];
  const key = legend([["padding", "padding"], ["", caption]]);
  return element("div", {}, element("h2", {}, "Where the bytes are"), folder && breadcrumbs(folder), treemap(tiles), key);
}

/** @param {string} folder */
function rankedSavings(folder) {
  const savings = index.savings.flatMap(({ link, ...saving }) => {
    const item = linked(link);
    return item && isInFolder(item, folder) ? [{ item, ...saving }] : [];
  });
  const draw = (/** @type {typeof savings[0]} */ { item, bytes, text }) =>
    element(
      "li",
      { style: `--share:${Math.min((100 * bytes) / savings[0].bytes, 100)}%` },
      element("a", { href: addressOf({ type: keyOf(item), tab: "change" }), title: item.name }, shortName(item)),
      element("b.good", {}, rounded(bytes)),
      element("span.faint", {}, text),
    );
  const ranking = savings.length ? shortList("ol.savings", savings, draw) : element("p.faint", {}, "No saving was found here.");
  return element("div", {}, element("h2", {}, "What to change first"), ranking);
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
    /** @type {HTMLTemplateElement} */ (byId("text")).content.cloneNode(true),
    element("div.notes", {}, index.notes.map((note) => sentence(note))),
  );
}
