// The address says what is shown, so that it can be shared, and so that Back works.

import { keyOf, linked } from "padscan/data.js";
import { element } from "padscan/dom.js";

/** @type {Place} */
const NOWHERE = { type: "", tab: "", search: "", sort: "", only: "", folder: "", view: "" };

/** Browsers refuse to rewrite the address as often as a held key repeats. */
const WRITE_DELAY_MS = 120;
const address = { place: NOWHERE, timer: 0 };

export function currentPlace() {
  return address.place;
}

/** @param {string} [view] The pane that was shown when this step was left. */
export function readAddress(view = "") {
  clearTimeout(address.timer);
  address.place = { ...NOWHERE, view, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/** An address with a type opens on that type, even in a window that has room for only one pane. @param {Place} place */
function shared(place) {
  return addressOf(place.type ? { ...place, view: "" } : place);
}

/** @param {Place} place @param {boolean} isStep */
export function writeAddress(place, isStep) {
  const rewrite = () => history.replaceState(history.state, "", shared(address.place));
  clearTimeout(address.timer);
  if (isStep) {
    rewrite();
    history.pushState(null, "", shared(place));
  } else {
    address.timer = setTimeout(rewrite, WRITE_DELAY_MS);
  }
  address.place = place;
}

/** @param {Partial<Place>} place */
export function addressOf(place) {
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
}

/** Where a link leads. The list stays searched and sorted as it is. @param {string} href @returns {Partial<Place>} */
export function destination(href) {
  const given = Object.fromEntries(new URLSearchParams(href.slice(1)));
  const folder = given.type || given.view ? currentPlace().folder : "";
  return { type: "", tab: "", view: "", folder, ...given };
}

/** Asks for a change of place. A step can be undone with Back. @param {Partial<Place>} change */
export function go(change, isStep = false) {
  dispatchEvent(new CustomEvent("go", { detail: { place: { ...currentPlace(), ...change }, isStep } }));
}

/** An item's name, cut where it differs least from the others. @param {Item} item */
export function shortName(item) {
  const pieces = (item.short ?? item.name).split(/(?<=::)|(?=<)/).flatMap((piece) => [piece, element("wbr")]);
  return [...pieces, item.differs && element("span.differs", {}, ` ${item.differs}`)];
}

/** A link if the report has the type, and else plain text. @param {number | undefined} link @param {string} [text] */
export function typeLink(link, text, attributes = {}) {
  const item = linked(link);
  if (!item) return text;
  const href = addressOf({ type: keyOf(item) });
  return element("a", { href, title: item.name, ...attributes }, text ?? shortName(item));
}
