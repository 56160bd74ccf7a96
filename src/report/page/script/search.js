// Which types the list shows, and in what order.

import { index, listed } from "padscan/data.js";

/** @type {{item: Item, names: string[], text: string}[] | undefined} */
let lowered;

/** Takes some time for a large report, so it is done once, before the first key. */
export function prepareSearch() {
  lowered ??= index.items.map((item) => {
    const names = [item.name, ...(item.aliases ?? [])].map((name) => name.toLowerCase());
    return { item, names, text: `${names.join(" ")} ${item.file?.toLowerCase() ?? ""}` };
  });
  return lowered;
}

/** 0 is the name itself, and 4 a match only among template arguments or in the path. @param {string} name @param {string} wanted */
function distance(name, wanted) {
  if (name === wanted) return 0;
  const bracket = name.indexOf("<");
  const outer = bracket < 0 ? name : name.slice(0, bracket);
  const own = name.endsWith(">") ? outer : name;
  if (own === wanted || own.endsWith(`::${wanted}`) || own.endsWith(`.${wanted}`)) return 1;
  if (outer.startsWith(wanted) || outer.includes(`::${wanted}`)) return 2;
  return outer.includes(wanted) ? 3 : 4;
}

/** The matches in five groups, from the closest. @param {string} search */
function matches(search) {
  const wanted = search.toLowerCase().trim();
  if (!wanted) return [listed];
  const words = wanted.split(/\s+/);
  /** @type {Item[][]} */
  const groups = [[], [], [], [], []];
  for (const { item, names, text } of prepareSearch()) {
    if (!words.every((word) => text.includes(word))) continue;
    groups[Math.min(...names.map((name) => distance(name, wanted)))].push(item);
  }
  return groups;
}

/** `sort` is a column's title, after a minus sign for the largest first. @param {string} sort */
export function sorting(sort) {
  const title = sort.replace(/^-/, "");
  const column = index.columns.findIndex((known) => known.title === title);
  return column < 0 && title !== "type" ? null : { title, column, isAscending: title === sort };
}

/** @param {Item} item @param {string} folder */
export function isInFolder(item, folder) {
  return !folder || `${item.module ?? item.file}/`.startsWith(`${folder}/`);
}

/** @param {Place} place */
export function found({ search, sort, only, folder }) {
  const passes = (/** @type {Item} */ item) => (!only || item.can_shrink) && isInFolder(item, folder);
  const items = /** @type {Item[]} */ ([]).concat(...matches(search)).filter(passes);
  const order = sorting(sort);
  if (!order) return items;
  const sign = order.isAscending ? 1 : -1;
  if (order.column < 0) return items.sort((one, other) => (one.name < other.name ? -sign : one.name > other.name ? sign : 0));
  const figure = (/** @type {Item} */ item) => item.figures?.[order.column] ?? 0;
  return items.sort((one, other) => sign * (figure(one) - figure(other)));
}
