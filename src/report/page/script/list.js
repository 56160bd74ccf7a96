// The list of types. Rows are added as it is scrolled.

import { addressOf, currentPlace, go, shortName } from "padscan/address.js";
import { index, keyOf, listed } from "padscan/data.js";
import { around, button, byId, element, reveal } from "padscan/dom.js";
import { counted, memory, notation, number } from "padscan/figures.js";
import { found, sorting } from "padscan/search.js";

const BATCH = 40;
const list = { filter: "", isGrouped: false, items: /** @type {Item[]} */ ([]), links: /** @type {HTMLElement[]} */ ([]) };

/** @param {number | null} figure @param {number} column */
function figureCell(figure, column) {
  const { unit } = index.columns[column];
  if (figure === null) return element("td.number");
  if (unit === "memory") return element("td.number", {}, memory(figure));
  const text = unit === "bits" && figure % 8 ? notation(figure) : number(unit === "bits" ? figure / 8 : figure);
  return element("td.number", {}, unit === "signed" && figure > 0 ? `+${text}` : text);
}

/** @param {number} count */
export function listAtLeast(count) {
  const rows = byId("rows");
  for (const item of list.items.slice(list.links.length, count)) {
    if (list.isGrouped && item.group !== undefined && item.group !== list.items[list.links.length - 1]?.group) {
      rows.append(element("tr.group", {}, element("td", { colspan: index.columns.length + 1 }, index.groups[item.group])));
    }
    const link = element("a", { href: addressOf({ type: keyOf(item) }), title: item.name, tabindex: -1 }, shortName(item));
    const figures = item.figures?.map(figureCell) ?? element("td.number.faint", { colspan: index.columns.length }, "held by another");
    rows.append(element("tr.item", {}, element("td.name", {}, link, item.is_risky && element("span.waste", {}, " at a risk")), figures));
    list.links.push(link);
  }
}

export function listedRows() {
  return list.links.length;
}

/** @param {Place} place */
function drawHeadings(place) {
  const usual = { column: index.order.column, isAscending: false };
  const order = sorting(place.sort) ?? (place.search.trim() ? null : usual);
  const columns = [{ title: "type", hint: "The type's name" }, ...index.columns];
  const focused = document.activeElement?.id;
  const heading = (/** @type {{title: string, hint: string}} */ { title, hint }, /** @type {number} */ position) => {
    const [first, second] = position ? [`-${title}`, title] : [title, `-${title}`];
    const next = () => go({ sort: { [first]: second, [second]: "" }[currentPlace().sort] ?? first });
    const direction = order?.column === position - 1 ? (order.isAscending ? "ascending" : "descending") : undefined;
    return element(position ? "th.number" : "th", { scope: "col", "aria-sort": direction }, button(title, next, { title: hint, id: `sort-${position}` }));
  };
  byId("headings").replaceChildren(...columns.map(heading));
  if (focused?.startsWith("sort-")) byId(focused).focus();
}

/** @param {Place} place */
function drawStatus(place) {
  const matched = list.items.filter((item) => item.figures).length;
  const count = matched === listed.length ? "" : `${number(matched)} of `;
  const held = list.items.length > matched ? `, and ${number(list.items.length - matched)} held by others` : "";
  const order = sorting(place.sort)?.title ?? (place.search.trim() ? "closest name" : index.order.text);
  byId("count").textContent = `${count}${counted(listed.length, "type")}${held}, by ${order}`;
  byId("folder").replaceChildren(place.folder && button(`in ${place.folder} ✕`, () => go({ folder: "" }, true), { title: "List every folder" }));
  byId("nothing").hidden = list.items.length > 0;
}

/** @param {Place} place @param {Item | undefined} chosen */
export function showList(place, chosen) {
  const filter = addressOf({ search: place.search, sort: place.sort, only: place.only, folder: place.folder });
  if (filter !== list.filter) {
    Object.assign(list, { filter, isGrouped: !place.sort && !place.search.trim(), items: found(place), links: [] });
    byId("rows").replaceChildren();
    byId("list").scrollTop = 0;
    listAtLeast(BATCH);
    drawHeadings(place);
    drawStatus(place);
  }
  byId("rows").querySelector("[aria-current]")?.removeAttribute("aria-current");
  byId("rows").querySelector(".chosen")?.classList.remove("chosen");
  byId("rows").querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  const link = chosen && list.links[list.items.indexOf(chosen)];
  link?.setAttribute("aria-current", "true");
  link?.closest("tr")?.classList.add("chosen");
  // The list is one stop for the Tab key.
  (link ?? list.links[0])?.setAttribute("tabindex", "0");
}

export function focusList() {
  /** @type {HTMLElement | null} */ (byId("rows").querySelector("[tabindex='0']"))?.focus();
}

/** Shows the type in a row, while the keys stay with the list. @param {number} position */
export function preview(position, isStep = false) {
  const item = list.items[Math.max(0, Math.min(position, list.items.length - 1))];
  if (!item) return;
  listAtLeast(position + BATCH / 2);
  go({ type: keyOf(item), view: "list" }, isStep && keyOf(item) !== currentPlace().type);
  const link = list.links[list.items.indexOf(item)];
  link.focus({ preventScroll: true });
  reveal(byId("list"), link);
}

export function startList() {
  byId("only-label").hidden = !listed.some((item) => item.can_shrink);
  const more = () => listAtLeast(list.links.length + 2 * BATCH);
  const isNear = (/** @type {IntersectionObserverEntry[]} */ [end]) => end.isIntersecting && more();
  new IntersectionObserver(isNear, { root: byId("list"), rootMargin: "200px" }).observe(byId("list-end"));
  byId("rows").addEventListener("click", (event) => {
    const link = !around(event, "a") && around(event, "tr")?.querySelector("a");
    if (!link) return;
    link.focus({ preventScroll: true });
    link.dispatchEvent(new MouseEvent("click", event));
  });
  byId("rows").addEventListener("keydown", (event) => {
    const position = list.links.indexOf(/** @type {HTMLElement} */ (event.target));
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, Home: -position }[event.key];
    if (step === undefined && event.key !== "Enter") return;
    event.preventDefault();
    // Firefox's own click for Enter cannot be told from the mouse's.
    if (step === undefined) list.links[position].click();
    else preview(position + step);
  });
}
