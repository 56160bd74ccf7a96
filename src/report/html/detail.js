"use strict";
/* exported element, bytes, padding, showDetail */
// Draws one type. All text goes in as text nodes, never as markup.

const MOST_LINES = 48;
const MOST_ROWS = 2000;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** Bytes, and after a colon any bits. @param {number | null} bits */
function bytes(bits) {
  if (bits === null) return "?";
  return bits % 8 ? `${Math.floor(bits / 8)}:${bits % 8}` : `${bits / 8}`;
}

/** @param {Entry} entry */
function padding({ bits }) {
  return bits.own_padding + bits.inherited_padding + bits.nested_padding;
}

/** @param {Part} part */
function label(part) {
  return part.parts && part.kind !== "member" ? `${part.kind.replace("_", " ")} ${part.name}` : part.name;
}

/** The same colour for a member in both orders. @param {string} name */
function hue(name) {
  return 70 + ([...name].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) % 997, 7) * 47) % 270;
}

/** @param {Part[]} parts @param {Hole[]} holes @param {Set<string>} reused @returns {Box[]} */
function boxes(parts, holes, reused, depth = 0) {
  const gaps = holes.map((hole) => ({
    start: hole.bit_offset, size: hole.bit_size, depth: -1, text: "",
    style: hole.unknown ? "unknown" : "hole", tip: `${hole.unknown ? "unknown" : "padding"}: ${hole.reason}`,
  }));
  return parts.flatMap((part, position) => {
    const start = part.bit_offset;
    if (start === null || part.rule === "empty_member") return [];
    const isUnknown = part.bit_size === null;
    const size = part.bit_size ?? Math.max((parts[position + 1]?.bit_offset ?? 0) - start, 8);
    const style = isUnknown ? "unknown" : ["member", "base", "virtual_base", "variant"].includes(part.kind) ? "" : "hidden";
    const box = {
      start, size, depth: part.parts?.length ? depth : -1, text: label(part),
      style: style + (depth === 0 && reused.has(part.name) ? " reused" : ""), tip: `${part.type ?? ""} ${label(part)} ${part.note ?? ""}`,
    };
    return [box, ...boxes(part.parts ?? [], part.holes ?? [], reused, depth + 1)];
  }).concat(gaps).filter((box) => box.size > 0);
}

/** @param {Part[]} parts @param {number} size */
function holesBetween(parts, size) {
  /** @type {Hole[]} */
  const holes = [];
  let reached = 0;
  for (const { bit_offset: start, bit_size: bits } of [...parts, { bit_offset: size * 8, bit_size: 0 }]) {
    if (start !== null && start > reached) holes.push({ bit_offset: reached, bit_size: start - reached, reason: "for alignment" });
    reached = Math.max(reached, (start ?? 0) + (bits ?? 0));
  }
  return holes;
}

/** One line of a map. Overlapping parts, as in a union, each get a lane. @param {Box[]} here @param {number} from @param {number} width */
function mapLine(here, from, width) {
  /** @type {{depth: number, end: number, lane: HTMLElement}[]} */
  const lanes = [];
  for (const box of here) {
    const [start, end] = [Math.max(box.start, from), Math.min(box.start + box.size, from + width)];
    let free = lanes.find((it) => it.depth === box.depth && it.end <= start);
    if (!free && lanes.length >= 16) continue;
    if (!free) lanes.push((free = { depth: box.depth, end, lane: element("div", box.depth < 0 ? "lane" : "lane outer") }));
    const drawn = element("div", `box ${box.style}`, box.text);
    drawn.title = `${box.tip.trim()} (offset ${bytes(box.start)}, size ${bytes(box.size)})`;
    drawn.style.cssText = `left:${((start - from) * 100) / width}%;width:${((end - start) * 100) / width}%;--hue:${hue(box.text)}`;
    free.lane.append(drawn);
    free.end = end;
  }
  lanes.sort((a, b) => (a.depth >>> 0) - (b.depth >>> 0));
  return element("div", "line", element("span", "", `${from / 8}`), element("div", "", ...lanes.map((it) => it.lane)));
}

/** @param {string} title @param {Box[]} all @param {number} size @param {number} cacheLine @param {number} perLine */
function byteMap(title, all, size, cacheLine, perLine) {
  const [map, width] = [element("div", "", element("h3", "", `${title}: ${size} bytes`)), perLine * 8];
  all.sort((a, b) => a.start - b.start);
  for (let from = 0, count = 0; from < size * 8; count++) {
    if (count >= MOST_LINES) {
      map.append(element("p", "faint", `… and ${size - from / 8} more bytes, which the table lists`));
      break;
    }
    if (from > 0 && (from / 8) % cacheLine === 0) map.append(element("div", "boundary", `cache line ${from / 8 / cacheLine}`));
    map.append(mapLine(all.filter((it) => it.start < from + width && it.start + it.size > from), from, width));
    const edges = all.flatMap((it) => [it.start, it.start + it.size]).filter((edge) => edge > from);
    const next = edges.reduce((a, b) => Math.min(a, b), size * 8);
    from += width;
    if (next > from + 2 * width) {
      map.append(element("p", "faint", "⋮ the same"));
      from = next - (next % width);
    }
  }
  return map;
}

/** @param {Entry} entry @param {number} cacheLine */
function maps(entry, cacheLine) {
  const perLine = Math.min(cacheLine, entry.size <= 64 ? 8 : entry.size <= 512 ? 16 : 64);
  const present = boxes(entry.parts, entry.holes ?? [], new Set(entry.tail_reuse.map((it) => it.name)));
  const drawn = element("div", "maps", byteMap("Now", present, entry.size, cacheLine, perLine));
  if (entry.advice?.parts) {
    // A base or an anonymous member moves whole, with all that is inside it.
    const moved = entry.advice.parts.flatMap((part) => {
      const was = entry.parts.find((it) => it.name === part.name && it.kind === part.kind) ?? part;
      const shift = (part.bit_offset ?? 0) - (was.bit_offset ?? 0);
      return boxes([was], [], new Set()).map((box) => ({ ...box, start: box.start + shift }));
    });
    const holes = boxes([], holesBetween(entry.advice.parts, entry.advice.size), new Set());
    drawn.append(byteMap("Advised", [...moved, ...holes], entry.advice.size, cacheLine, perLine));
  }
  const key = [["hole", "padding"], ["hidden", "hidden pointer or tag"], ["reused", "in reused tail padding"], ["unknown", "unknown"]];
  return [drawn, element("p", "legend faint", ...key.flatMap(([style, text]) => [element("span", `box ${style}`), text]))];
}

/** @param {Part[]} parts @param {Hole[]} holes @param {Linker} link @returns {HTMLElement[]} */
function partRows(parts, holes, link, depth = 0) {
  /** @param {number | null} offset @param {number | null} size @param {(Node | string)[]} what @param {string} why */
  const row = (offset, size, what, why, className = "") => {
    const cell = element("td", "code", ...what);
    cell.style.paddingLeft = `${8 + depth * 16}px`;
    return element("tr", className, element("td", "number", bytes(offset)), element("td", "number", bytes(size)), cell, element("td", "faint", why));
  };
  const ofParts = parts.map((part) => {
    const isBase = part.kind.endsWith("base");
    const what = isBase ? [`${part.kind.replace("_", " ")} `, link(part.name)] : [label(part)];
    if (part.type && !part.parts) what.push(": ", link(part.holds ?? "", part.type));
    const why = [part.note, part.padding_bits && `${bytes(part.padding_bits)} bytes of padding inside`].filter(Boolean).join("; ");
    return { at: part.bit_offset ?? Infinity, rows: [row(part.bit_offset, part.bit_size, what, why), ...partRows(part.parts ?? [], part.holes ?? [], link, depth + 1)] };
  });
  const ofHoles = holes.map((it) => ({ at: it.bit_offset, rows: [row(it.bit_offset, it.bit_size, [it.unknown ? "unknown" : "padding"], it.reason, "waste")] }));
  return [...ofParts, ...ofHoles].sort((a, b) => a.at - b.at).flatMap((it) => it.rows);
}

/** @param {string} title @param {string[]} headings @param {HTMLElement[]} rows */
function titledTable(title, headings, rows) {
  if (!rows.length) return [];
  const head = element("tr", "", ...headings.map((text) => element("th", "", text)));
  const rest = rows.length > MOST_ROWS ? [element("p", "faint", `… and ${rows.length - MOST_ROWS} more rows`)] : [];
  return [element("h3", "", title), element("table", "", head, ...rows.slice(0, MOST_ROWS)), ...rest];
}

/** @param {Entry} entry @param {Linker} link */
function adviceLines({ advice, fixes = [], size }, link) {
  const lines = fixes.map((fix) => element("p", "good", `Fix: ${fix.detail}${fix.size < size ? `: ${size} → ${fix.size} bytes` : ""}.`));
  if (!advice) return lines;
  const steps = (advice.moves ?? []).map((it) => `move ${it.member} ${it.side} ${it.anchor}`);
  if (advice.base_order) steps.unshift(`order the bases ${advice.base_order.join(", ")}`);
  const others = (advice.knock_on ?? []).slice(0, 12).flatMap((it) => [" ", link(it.name), ` ${it.old_size} → ${it.new_size};`]);
  return [
    element("p", "good title", `${size} → ${advice.size} bytes${advice.optimal ? ", the least possible" : ""}: ${steps.join(", ")}.`),
    ...(others.length ? [element("p", "", "Types that hold it:", ...others)] : []),
    ...advice.assumes.map((it) => element("p", "", `This assumes that ${it.detail}.`)),
    ...lines,
  ];
}

/** @param {HTMLElement} panel @param {Entry} entry @param {string[]} holders @param {Linker} link @param {number} cacheLine */
function showDetail(panel, entry, holders, link, cacheLine) {
  const { verdict, source } = entry;
  const reasons = [
    ...[...verdict.assumptions, ...(entry.assumes ?? [])].map((it) => it.detail),
    ...verdict.differences.map((it) => `${it.subject}: ${it.actual} ${it.unit}, and the rules give ${it.predicted}`),
    ...(verdict.missing ?? []).map((it) => `${it} has no definition`),
  ];
  const facts = [`${entry.size} bytes`, `align ${entry.align ?? "unknown"}`, `padding ${bytes(padding(entry))}`, entry.target, source && `${source.file}:${source.line}`];
  const slots = entry.vtable.map((it) => element("tr", "", element("td", "number", `${it.slot}`), element("td", "code", it.name), element("td", "", it.origin), element("td", "code", link(it.owner))));
  panel.replaceChildren(
    element("h2", "", `${entry.kind} ${entry.name}`),
    element("p", "faint", facts.filter(Boolean).join(" · ")),
    element("p", verdict.status === "mismatch" ? "bad" : "faint", `Verdict: ${verdict.status}${reasons.length ? ` (${[...new Set(reasons)].join("; ")})` : ""}`),
    ...adviceLines(entry, link),
    ...maps(entry, cacheLine),
    ...titledTable("Parts", ["offset", "size", "part", "why"], partRows(entry.parts, entry.holes ?? [], link)),
    ...titledTable("Virtual functions", ["slot", "function", "origin", "from"], slots),
    ...titledTable("Risks of reordering", [], (entry.advice?.risks ?? []).map((it) => element("tr", "", element("td", "", it.detail)))),
    ...titledTable("Held by", [], holders.map((name) => element("tr", "", element("td", "code", link(name))))),
  );
  panel.scrollTop = 0;
}
