// Opens every type of a report, and compares what is on the screen with the JSON of the same command.

import { readFileSync } from "node:fs";

/** Types that are checked in one call into the browser. */
const BATCH = 50;

/** Runs in the page. Lists each byte that nothing visible covers, and each member that cannot be picked. */
async function faultsOf(entries) {
  const faults = [];
  const bounds = (element) => [Number(element.dataset.from), Number(element.dataset.to)];
  const paints = new Map();
  const isPainted = (box) => {
    if (!paints.has(box.className)) {
      const { backgroundImage, backgroundColor, visibility } = getComputedStyle(box);
      paints.set(box.className, visibility === "visible" && (backgroundImage !== "none" || backgroundColor !== "rgba(0, 0, 0, 0)"));
    }
    return paints.get(box.className);
  };

  /** The bits that a line's boxes cover, worked out from their pixels. */
  function coveredBy(line) {
    const [[from, to], frame] = [bounds(line), line.lastElementChild.getBoundingClientRect()];
    const bit = (x) => Math.round(from + ((x - frame.left) / frame.width) * (to - from));
    const boxes = [...line.lastElementChild.children].filter(isPainted).map((box) => box.getBoundingClientRect());
    return boxes.filter((box) => box.height >= 10).map((box) => [bit(box.left), bit(box.right)]);
  }

  function firstBlank(stretches, from, to) {
    let reached = from;
    for (const [start, end] of stretches.sort(([one], [other]) => one - other)) {
      if (start <= reached) reached = Math.max(reached, end);
    }
    return reached < to ? reached : null;
  }

  for (const { key, size, parts } of entries) {
    const fault = (text) => faults.push(`${key}: ${text}`);
    dispatchEvent(new CustomEvent("go", { detail: { place: { type: key, tab: "", search: "", sort: "", only: "", folder: "", view: "" } } }));
    // Going to the last member draws a large type at once.
    document.querySelector("#members[aria-busy=true]")?.dispatchEvent(new KeyboardEvent("keydown", { key: "End", bubbles: true }));
    while (document.querySelector("[aria-busy=true]")) await new Promise((done) => setTimeout(done, 10));
    const map = document.getElementById("map");
    if (!map) {
      fault("it has no map");
      continue;
    }
    const stretches = new Map([...map.querySelectorAll(".line:not(.bits)")].map((line) => [line, coveredBy(line)]));
    for (const area of [map, ...map.querySelectorAll(".track")]) {
      const inside = [...area.querySelectorAll(".line:not(.bits)")].flatMap((line) => stretches.get(line));
      const blank = firstBlank(inside, ...(area === map ? [0, size * 8] : bounds(area)));
      if (blank !== null) fault(`bit ${blank} is blank`);
    }
    const rows = new Set([...document.querySelectorAll(".member")].filter((row) => row.offsetHeight > 0).map((row) => `${row.firstChild.textContent} ${row.querySelector("b").textContent}`));
    const wideBoxes = [...map.querySelectorAll(".box")].filter((box) => box.getBoundingClientRect().width >= 6);
    const pickable = new Set(wideBoxes.map((box) => box.title.slice(0, box.title.lastIndexOf(": "))));
    for (const { name, offset, takesRoom } of parts) {
      if (!rows.has(`${offset} ${name}`)) fault(`${name} has no row at ${offset}`);
      if (takesRoom && !pickable.has(name)) fault(`${name} has no box that can be picked`);
    }
  }
  return faults;
}

function innermost(parts) {
  return parts.flatMap((part) => {
    if (part.parts) return innermost(part.parts);
    const [byte, bit] = [Math.floor(part.bit_offset / 8), part.bit_offset % 8];
    const offset = part.bit_offset === null ? "?" : bit ? `${byte ? `${byte}+` : ""}${bit}b` : `${byte}`;
    // A niche lies in another member's bytes, and only some variants have it.
    const takesRoom = part.bit_offset !== null && (part.taken_bits ?? part.bit_size) > 0 && part.kind !== "tag";
    return [{ name: part.name, offset, takesRoom }];
  });
}

/** `page` shows the report. Returns how much was checked, and the faults. */
export async function checkEveryType(page, jsonFile) {
  const { types } = JSON.parse(readFileSync(jsonFile, "utf8"));
  const entries = types.map(({ id, name, size, parts }) => ({ key: id ?? name, size, parts: innermost(parts) }));
  const faults = [];
  for (let first = 0; first < entries.length; first += BATCH) {
    faults.push(...(await page.evaluate(faultsOf, entries.slice(first, first + BATCH))));
  }
  return { types: entries.length, members: entries.reduce((sum, entry) => sum + entry.parts.length, 0), faults };
}
