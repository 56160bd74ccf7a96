// Joins a type's rows and lanes with those of the members that have been opened.

import { linked, sheetOf } from "padscan/data.js";
import { TINTS } from "padscan/dom.js";

/** @param {Row | Member} row */
export function heldLayout(row) {
  const item = row.opens && row.start !== null && linked(row.link);
  return item ? sheetOf(item).layout : undefined;
}

/** @param {Row | Member} row */
export function canOpen(row) {
  return Boolean(row.opens && row.start !== null && linked(row.link));
}

/** Whether a member is `outer`, or lies inside it. @param {Member | null} member @param {Member} outer @returns {boolean} */
export function liesIn(member, outer) {
  return member !== null && (member === outer || liesIn(member.parent, outer));
}

/**
 * An opened member's cell gives way to its type's cells. In an array, that is the first element.
 * @param {Cell} cell @param {{end: number, tracks: Track[]}} inner @param {Track} track
 */
function openCell(cell, { end, tracks }, track) {
  const [first] = tracks;
  /** @type {Cell[]} */
  const cells = first.alternative ? [{ ...cell, end, fill: "alternatives", tracks }] : first.cells;
  if (!first.alternative) track.divided.push(...first.divided);
  return [...cells, { ...cell, start: end }]
    .map((inside) => ({ ...inside, start: Math.max(inside.start, cell.start), end: Math.min(inside.end, cell.end) }))
    .filter((inside) => inside.start < inside.end);
}

/** @param {NonNullable<Sheet["layout"]>} outermost @param {Set<string>} opened @returns {Picture} */
export function compose(outermost, opened) {
  /** @type {Member[]} */
  const members = [];
  let tints = 0;

  /** @param {typeof outermost} layout @param {number} origin @param {Member | null} owner @returns {Track[]} */
  function place({ rows, lanes }, origin, owner) {
    /** @type {Member[]} */
    const own = [];
    /** @type {Map<Member | null, {end: number, tracks: Track[]}>} */
    const inners = new Map();
    for (const row of rows) {
      const [parent, id] = [row.parent === undefined ? owner : own[row.parent], `${owner?.id ?? "row"}-${own.length}`];
      // What lies in a base or in an opened member shares its tint.
      const tint = (parent?.is_base && !row.is_base) || parent?.isOpen || row.fill ? (parent?.tint ?? 0) : tints++ % TINTS;
      const held = opened.has(id) ? heldLayout(row) : undefined;
      const start = row.start === null ? null : origin + row.start;
      const member = { ...row, id, parent, start, tint, depth: parent ? parent.depth + 1 : 0, isOpen: Boolean(held) };
      own.push(member);
      members.push(member);
      if (held && start !== null) inners.set(member, { end: start + held.size, tracks: place(held, start, member) });
    }
    /** The tracks of each union, and those of the owner itself. @type {Map<Member | null, Track[]>} */
    const tracks = new Map();
    const tracksOf = (/** @type {Member | null} */ union) => tracks.get(union) ?? tracks.set(union, []).get(union) ?? [];
    for (const lane of lanes) {
      const alternative = lane.alternative === undefined ? null : own[lane.alternative];
      const divided = (lane.divided ?? []).map((run) => run.map((bit) => origin + bit));
      /** @type {Track} */
      const track = { alternative, start: origin + lane.start, end: origin + lane.end, cells: [], divided };
      track.cells = lane.cells.flatMap(([start, end, fill, row]) => {
        const member = row === null ? null : own[row];
        /** @type {Cell} */
        const cell = { start: origin + start, end: origin + end, fill, member, tracks: fill === "alternatives" ? tracksOf(member) : undefined };
        // What follows an alternative's last member is room that only others need.
        cell.isUnused = !member && end === lane.end;
        const inner = inners.get(member);
        return inner ? openCell(cell, inner, track) : [cell];
      });
      track.divided.sort(([one], [other]) => one - other);
      tracksOf(alternative ? alternative.parent : owner).push(track);
    }
    return tracksOf(owner);
  }

  return { size: outermost.size, tracks: place(outermost, 0, null), members };
}
