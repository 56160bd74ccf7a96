// Sentences and lists that were worded in Rust.

import { typeLink } from "padscan/address.js";
import { button, element } from "padscan/dom.js";
import { number } from "padscan/figures.js";

const FIRST_ENTRIES = 12;

/** @param {Line} line */
export function sentence({ text, tone, subject, link }, tag = "p") {
  const name = typeLink(link, undefined) ?? subject;
  return element(`${tag}.${tone}`, {}, name && element("code", {}, name), name && " ", text);
}

/**
 * The first few entries, and a button that counts the rest and shows them.
 * @template Entry
 * @param {string} selector @param {Entry[]} entries @param {(entry: Entry) => HTMLElement} draw
 */
export function shortList(selector, entries, draw) {
  const first = entries.length > FIRST_ENTRIES + 2 ? FIRST_ENTRIES : entries.length;
  const drawn = element(selector, { tabindex: -1 }, entries.slice(0, first).map(draw));
  const more = button(`Show the other ${number(entries.length - first)}`, () => {
    entries.slice(first).forEach((entry) => drawn.append(draw(entry)));
    drawn.focus({ preventScroll: true });
    more.remove();
  });
  return first < entries.length ? [drawn, more] : [drawn];
}

/** @param {Section} section */
export function section({ title, lines }) {
  return element("div.section", {}, element("h3", {}, title), shortList("ul", lines, (line) => sentence(line, "li")));
}

/** @param {[selector: string, meaning: string][]} keys */
export function legend(keys) {
  return element("p.legend", {}, keys.map(([classes, meaning]) => element("span", {}, classes && element(`i.swatch.${classes}`), meaning)));
}
