// The table of a picture's rows.

import { typeLink } from "padscan/address.js";
import { element } from "padscan/dom.js";
import { notation, number } from "padscan/figures.js";
import { canOpen, heldLayout } from "padscan/picture.js";

/** @param {Member} member */
function notes(member) {
  const one = member.isOpen ? (heldLayout(member)?.size ?? 0) : 0;
  const elements = one && (member.size ?? 0) / one;
  const opened = elements > 1 && `the first of ${number(elements)} elements is open`;
  return [member.note, opened].filter(Boolean).join("; ");
}

/** @param {Member} member */
function memberRow(member) {
  const { name, type, link, fill, depth } = member;
  const [cell, unreached, note] = [{ role: "gridcell" }, { tabindex: -1 }, notes(member)];
  const swatch = element(`i.swatch.${fill ?? `tint-${member.tint}`}`);
  const what = element(
    "div.what",
    { ...cell, style: `--depth:${Math.min(depth, 10)}` },
    element(canOpen(member) ? "i.opener" : "i.spacer", { title: canOpen(member) ? "Open or close it in place" : undefined }),
    swatch,
    element("div", {}, element("b", {}, type ? name : typeLink(link, name, unreached)), type && " ", type && element("span.type", {}, typeLink(link, type, unreached)), note && element("small", {}, note)),
  );
  const state = { role: "row", id: member.id, "aria-level": depth + 1, "aria-expanded": canOpen(member) ? member.isOpen : undefined };
  const figures = [member.start, member.size].map((bits) => element("div.number", cell, notation(bits)));
  return element(fill === "padding" ? "div.member.waste" : "div.member", state, figures, what);
}

/** Draws a row at each step. @param {Picture} picture @param {HTMLElement} pane */
export function* drawMembers({ members }, pane) {
  const heading = (/** @type {string} */ title, /** @type {number} */ column) => element(column < 2 ? "div.number" : "div", { role: "columnheader" }, title);
  const rows = pane.appendChild(element("div", { role: "rowgroup" }, element("div.headings", { role: "row" }, ["offset", "size", "member"].map(heading))));
  for (const member of members) yield rows.append(memberRow(member));
}
