// The report's data. Only the index is parsed at the start; a type's sheet is parsed when it is needed.

import { byId } from "padscan/dom.js";

/** @type {Index} */
export const index = JSON.parse(byId("index").textContent ?? "");
export const listed = index.items.filter((item) => item.figures);

const positionsByNumber = new Map(index.items.map((item, position) => [item.number, position]));
/** @type {Sheet[][]} */
const parsedChunks = [];

/** @param {Item} item */
export function keyOf(item) {
  return item.key ?? item.name;
}

/** @param {number | null | undefined} link @returns {Item | undefined} */
export function linked(link) {
  return index.items[positionsByNumber.get(link ?? -1) ?? -1];
}

/** A bare name finds a type that has come to share it, and the reverse. @param {string} key */
export function itemWithKey(key) {
  const exact = index.items.find((item) => keyOf(item) === key);
  return exact ?? index.items.find((item) => item.name === key || (!item.key && key.startsWith(`${item.name}@`)));
}

/** @param {Item} item */
export function sheetOf(item) {
  const position = positionsByNumber.get(item.number) ?? 0;
  const chunk = Math.floor(position / index.sheets_in_a_chunk);
  parsedChunks[chunk] ??= JSON.parse(byId(`sheets-${chunk}`).textContent ?? "");
  return parsedChunks[chunk][position % index.sheets_in_a_chunk];
}
