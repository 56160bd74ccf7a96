// One type: its heading, and a tab for each way to look at it.

import { go } from "padscan/address.js";
import { drawChange } from "padscan/change.js";
import { index, sheetOf } from "padscan/data.js";
import { button, byId, element } from "padscan/dom.js";
import { counted } from "padscan/figures.js";
import { LayoutView } from "padscan/layout.js";
import { section, sentence } from "padscan/sections.js";

/** @param {Item} item @param {"holds" | "points_to"} relation @param {string} verb @returns {Section[]} */
function related(item, relation, verb) {
  const others = index.items.filter((other) => other[relation]?.includes(item.number));
  const lines = others.map((other) => /** @type {Line} */ ({ text: "", tone: "plain", link: other.number }));
  return others.length ? [{ title: `${verb} ${counted(others.length, "type")} in this report`, lines }] : [];
}

/** @param {Item} item @param {Sheet} sheet @param {Viewpoint} viewpoint */
function tabsOf(item, { layout, change, details }, viewpoint) {
  const tabs = [];
  if (layout) tabs.push({ name: "layout", title: "Layout", draw: () => new LayoutView(layout, viewpoint).drawn });
  if (change) {
    const draw = () => element("div.beside", {}, change.sides && drawChange(change.sides), element("div", {}, change.sections.map(section)));
    tabs.push({ name: "change", title: change.title, draw });
  }
  const more = () => [...details, ...related(item, "holds", "Held by"), ...related(item, "points_to", "Pointed to by")];
  if (layout) tabs.push({ name: "details", title: "Details and users", draw: () => element("div.columns", {}, more().map(section)) });
  return tabs;
}

/** @param {{name: string, title: string}[]} tabs @param {string} current */
function tabList(tabs, current) {
  const choose = (/** @type {string} */ name) => {
    go({ tab: name });
    byId(`tab-${name}`).focus();
  };
  const tab = (/** @type {typeof tabs[0]} */ { name, title }) =>
    button(title, () => choose(name), { role: "tab", id: `tab-${name}`, "aria-selected": `${name === current}`, tabindex: name === current ? "0" : "-1" });
  const drawn = element("div.tabs", { role: "tablist" }, tabs.map(tab));
  drawn.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: tabs.length - 1 }[event.key];
    if (step && !event.altKey) choose(tabs[(tabs.findIndex(({ name }) => name === current) + step) % tabs.length].name);
  });
  return drawn;
}

/** @param {Item} item @param {Sheet} sheet */
function heading(item, { kind, facts, source, headlines }) {
  const aliases = item.aliases ?? [];
  const named = aliases.length > 3 ? [...aliases.slice(0, 3), `and ${aliases.length - 3} more under Details`] : aliases;
  return element(
    "div.heading",
    {},
    element("h2", {}, element("span.faint", {}, `${kind} `), item.short ?? item.name),
    item.short && element("details", {}, element("summary", {}, "The whole name"), element("code", {}, item.name)),
    element("ul.facts", {}, facts.map((fact) => element("li", {}, fact)), source && element("li.source", {}, source)),
    named.length > 0 && element("p.faint.aliases", {}, "Also named ", element("code", {}, named.join(", "))),
    headlines.map((line) => sentence(line, "p.callout")),
  );
}

/** @param {Item} item @param {string} wantedTab @param {Viewpoint} viewpoint */
export function detail(item, wantedTab, viewpoint) {
  const sheet = sheetOf(item);
  const tabs = tabsOf(item, sheet, viewpoint);
  const tab = tabs.find(({ name }) => name === wantedTab) ?? tabs[0];
  const panel = element("div.panel", { role: "tabpanel", "aria-labelledby": `tab-${tab.name}` }, tab.draw());
  return element("div.detail", {}, heading(item, sheet), tabList(tabs, tab.name), panel);
}
