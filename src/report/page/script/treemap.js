// Tiles whose areas are their bytes, each with its wasted share hatched.

import { addressOf } from "padscan/address.js";
import { TINTS, element } from "padscan/dom.js";
import { memory, number } from "padscan/figures.js";

/** Tiles of fewer square pixels are drawn as one. */
const LEAST_AREA = 700;
/** A large folder shows what is in it, under a heading of this many pixels. */
const HEADING = 22;
const LEVELS = 3;

/** `hatched` says what the wasted share is. @typedef {{depth: number, hatched: string}} Level */

/**
 * The squarified layout: a strip along the shorter side takes tiles for as long as that makes them squarer.
 * @param {number[]} areas From the largest. @param {Rectangle} room
 */
function squarify(areas, { x, y, width, height }) {
  /** @type {Rectangle[]} */
  const placed = [];
  while (placed.length < areas.length) {
    const [first, side, isUpright] = [placed.length, Math.min(width, height), width >= height];
    const worst = (/** @type {number} */ sum, /** @type {number} */ last) =>
      Math.max((side ** 2 * areas[first]) / sum ** 2, sum ** 2 / (side ** 2 * areas[last]));
    let [end, sum] = [first + 1, areas[first]];
    while (end < areas.length && worst(sum + areas[end], end) <= worst(sum, end - 1)) sum += areas[end++];
    const thickness = sum / side;
    let along = 0;
    for (const area of areas.slice(first, end)) {
      const length = area / thickness;
      placed.push(isUpright ? { x, y: y + along, width: thickness, height: length } : { x: x + along, y, width: length, height: thickness });
      along += length;
    }
    if (isUpright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return placed;
}

/** @param {Tile[]} tiles @param {"bytes" | "wasted"} measure */
function total(tiles, measure) {
  return tiles.reduce((sum, tile) => sum + tile[measure], 0);
}

/** @param {Tile} tile @param {string} waste */
function figuresOf({ bytes, wasted }, waste) {
  const share = (100 * wasted) / bytes;
  return { share, size: memory(bytes), waste: wasted ? `${share < 1 ? "<1" : Math.round(share)}% ${waste}` : "" };
}

/** @param {Tile} tile @param {Rectangle} at @param {number} tint @param {Level} level @returns {HTMLElement} */
function drawTile(tile, at, tint, { depth, hatched }) {
  const { share, size, waste } = figuresOf(tile, hatched);
  const title = [tile.name, size, waste].filter(Boolean).join(", ");
  const style = `left:${at.x}px;top:${at.y}px;width:${at.width}px;height:${at.height}px`;
  const link = tile.to && { href: addressOf(tile.to) };
  if (tile.inside && depth < LEVELS && at.width > 140 && at.height > 100) {
    const room = { x: 0, y: HEADING, width: at.width - 2, height: at.height - HEADING - 2 };
    const heading = element(link ? "a.label" : "div.label", { title, ...link }, element("span", {}, element("b", {}, tile.name), ` ${size}`, waste && ` · ${waste}`));
    return element("div.tile.folder", { style }, heading, drawTiles(tile.inside(), room, { depth: depth + 1, hatched }, tint));
  }
  const figures = at.height > 44 && at.width > 64 && element("span", {}, size, waste && at.width > 170 && ` · ${waste}`);
  const label = at.width > 36 && at.height > 22 && element("div.label", {}, element("b", {}, tile.name), figures);
  const hatch = tile.wasted > 0 && element("div.wasted.padding", { style: `height:${share}%` });
  return element(link ? `a.tile.tint-${tint % TINTS}` : "div.tile.other", { style, title, ...link }, hatch, label);
}

/** @param {Tile[]} tiles @param {Rectangle} room @param {Level} level @param {number} [tint] That of the folder around them. */
function drawTiles(tiles, room, level, tint) {
  const sorted = tiles.filter((tile) => tile.bytes > 0).sort((one, other) => other.bytes - one.bytes);
  const scale = (room.width * room.height) / total(sorted, "bytes");
  const shown = sorted.filter((tile, position) => tile.bytes * scale >= LEAST_AREA || position === 0);
  const rest = sorted.slice(shown.length);
  const merged = { name: `${number(rest.length)} more`, bytes: total(rest, "bytes"), wasted: total(rest, "wasted") };
  shown.push(...(rest.length > 1 ? [merged] : rest));
  const places = squarify(shown.map((tile) => tile.bytes * scale), room);
  return shown.map((tile, position) => drawTile(tile, places[position], tint ?? position, level));
}

/** It is drawn when it has a size, and again when that changes. @param {Tile[]} tiles @param {string} hatched */
export function treemap(tiles, hatched) {
  const frame = element("div.treemap");
  const observer = new ResizeObserver(([{ contentRect: { width, height } }]) => {
    if (!frame.isConnected) observer.disconnect();
    if (width) frame.replaceChildren(...drawTiles(tiles, { x: 0, y: 0, width, height }, { depth: 1, hatched }));
  });
  observer.observe(frame);
  return frame;
}
