// Shows what the address names, and remembers for Back how each step was left.

import { addressOf, currentPlace, destination, go, readAddress, writeAddress } from "padscan/address.js";
import { index, itemWithKey, keyOf, listed } from "padscan/data.js";
import { detail } from "padscan/detail.js";
import { around, byId } from "padscan/dom.js";
import { scrollPane } from "padscan/gradual.js";
import { focusList, listAtLeast, listedRows, preview, showList, startList } from "padscan/list.js";
import { overview } from "padscan/overview.js";
import { prepareSearch } from "padscan/search.js";

const SCROLLED = ["list", "content", "map", "members"];
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const onlyBox = /** @type {HTMLInputElement} */ (byId("only"));

/** @typedef {{viewpoint: Viewpoint, view: string, rows: number, scrolls: [id: string, top: number][]}} Memory */
/** By the number that each step of the history has as its state. @type {Map<number, Memory>} */
const memories = new Map();
const shown = { step: 0, content: "", type: "", viewpoint: freshViewpoint() };

/** @returns {Viewpoint} */
function freshViewpoint() {
  return { opened: new Set(), picked: null, lineBytes: null };
}

/** @param {Memory} [memory] */
function show(memory) {
  const place = currentPlace();
  const item = place.type ? itemWithKey(place.type) : undefined;
  document.body.dataset.view = place.view || (item ? "type" : "overview");
  document.title = `${item ? `${item.short ?? item.name} · ` : ""}${index.title} · padscan`;
  if (searchBox.value !== place.search) searchBox.value = place.search;
  onlyBox.checked = Boolean(place.only);
  showList(place, item);
  const content = addressOf(item ? { type: place.type, tab: place.tab } : { type: place.type, folder: place.folder });
  if (content !== shown.content || memory) {
    const viewpoint = memory?.viewpoint ?? (place.type === shown.type ? shown.viewpoint : freshViewpoint());
    byId("content").replaceChildren(item ? detail(item, place.tab, viewpoint) : overview(place));
    if (place.type !== shown.type) byId("content").scrollTop = 0;
    Object.assign(shown, { content, type: place.type, viewpoint });
  }
  if (!memory) return;
  listAtLeast(memory.rows);
  for (const [id, top] of memory.scrolls) scrollPane(byId(id), top);
}

function remember() {
  /** @type {Memory["scrolls"]} */
  const scrolls = SCROLLED.filter(byId).map((id) => [id, byId(id).scrollTop]);
  memories.set(shown.step, { viewpoint: shown.viewpoint, view: currentPlace().view, rows: listedRows(), scrolls });
}

/** Gives the present step a number that no earlier one has, even before a reload. */
function numberStep() {
  shown.step = Math.max(Date.now(), shown.step + 1);
  history.replaceState(shown.step, "");
}

function focusContent() {
  (document.getElementById("members") ?? byId("content")).focus({ preventScroll: true });
}

addEventListener("go", (event) => {
  const { place, isStep } = /** @type {CustomEvent} */ (event).detail;
  const isNewStep = isStep && addressOf(place) !== addressOf(currentPlace());
  if (isNewStep) remember();
  writeAddress(place, isNewStep);
  if (isNewStep) numberStep();
  show();
});

addEventListener("popstate", () => {
  remember();
  readAddress(memories.get(history.state)?.view);
  if (history.state) shown.step = history.state;
  else numberStep();
  show(memories.get(shown.step));
  if (document.activeElement === document.body) focusContent();
});

addEventListener("click", (event) => {
  const href = around(event, "a[href^='#']")?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const isInList = around(event, "#rows");
  const to = destination(href);
  go(isInList ? { ...to, tab: currentPlace().tab } : to, true);
  // A click in the list leaves the arrow keys there, and Enter hands them on.
  if (to.view) focusList();
  else if (!isInList || event.detail === 0 || !byId("list").offsetParent) focusContent();
});

addEventListener("keydown", (event) => {
  if (event.target === searchBox) {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    // Back is to return to the type that was open before the search.
    const wasOpen = Boolean(currentPlace().type) && listedRows() > 0;
    if (wasOpen) go({ view: "" });
    preview(0, wasOpen);
  } else if (event.key === "/") {
    searchBox.focus();
    searchBox.select();
  } else if (event.key === "Escape") {
    go({ view: "list" });
    focusList();
  } else {
    return;
  }
  event.preventDefault();
});

searchBox.addEventListener("input", () => go({ search: searchBox.value, view: "list" }));
searchBox.addEventListener("focus", prepareSearch);
onlyBox.addEventListener("input", () => go({ only: onlyBox.checked ? "shrinkable" : "" }));

history.scrollRestoration = "manual";
if (!location.hash && index.first_tab && listed.length) {
  history.replaceState(null, "", addressOf({ type: keyOf(listed[0]), tab: index.first_tab }));
}
readAddress();
numberStep();
startList();
show();
