/* global element, bytes, padding, showDetail */
// The list of types: searching, sorting, and choosing one. The address holds the search and the choice.

(() => {
  const PAGE = 200;
  const byId = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
  /** @type {Analysis} */
  const report = JSON.parse(byId("data").textContent ?? "");
  const { types, summary, inputs } = report;
  const saves = (/** @type {Entry} */ it) => (it.advice ? it.size - it.advice.size : 0);
  const hasTargets = types.some((it) => it.target !== types[0].target);
  /** @type {[string, (entry: Entry) => string | number][]} */
  const columns = [["type", (it) => it.name], ["saves", saves], ["size", (it) => it.size], ["padding", padding], hasTargets ? ["target", (it) => it.target] : ["verdict", (it) => it.verdict.status]];
  const haystacks = types.map((it) => [it.name, ...it.aliases, it.source?.file].join(" ").toLowerCase());
  const positions = new Map(types.map((it, at) => /** @type {[string, number]} */ ([`${it.target} ${it.name}`, at])).reverse());
  const state = { order: types.map((_, at) => at), shown: PAGE, chosen: 0 };

  /** @param {number} at @param {string} text */
  function anchor(at, text) {
    const made = element("a", "", text);
    made.href = `#${new URLSearchParams({ type: `${at}`, search: byId("search").value })}`;
    return made;
  }

  /** @param {number} at */
  function row(at) {
    const it = types[at];
    const figures = [element("td", "number good", it.advice ? `${saves(it)}` : ""), element("td", "number", `${it.size}`), element("td", "number", bytes(padding(it)))];
    const made = element("tr", "", element("td", "", anchor(at, it.name)), ...figures, element("td", it.verdict.status === "mismatch" ? "bad" : "faint", `${columns[4][1](it)}`));
    made.dataset.type = `${at}`;
    if (at === state.chosen) made.setAttribute("aria-current", "true");
    return made;
  }

  function list() {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const onlyShrinkable = byId("shrinkable").checked;
    const found = state.order.filter((at) => words.every((word) => haystacks[at].includes(word)) && (!onlyShrinkable || types[at].advice));
    byId("rows").replaceChildren(...found.slice(0, state.shown).map(row));
    byId("count").textContent = `${found.length} of ${types.length}`;
    byId("more").hidden = found.length <= state.shown;
    return found;
  }

  /** @param {number} at */
  function choose(at) {
    const entry = types[at];
    if (!entry) return;
    state.chosen = at;
    document.querySelector("tr[aria-current]")?.removeAttribute("aria-current");
    document.querySelector(`tr[data-type="${at}"]`)?.setAttribute("aria-current", "true");
    /** @type {Linker} */
    const link = (name, text = name) => {
      const found = positions.get(`${entry.target} ${name}`);
      return found === undefined ? text : anchor(found, text);
    };
    /** @type {(part: Part) => boolean} */
    const isIt = (part) => (part.kind.endsWith("base") ? part.name === entry.name : part.holds === entry.name || (part.parts ?? []).some(isIt));
    const holders = types.filter((it) => it.target === entry.target && it.parts.some(isIt)).map((it) => it.name);
    showDetail(byId("detail"), entry, holders, link, summary.cache_line);
  }

  /** @param {[string, (entry: Entry) => string | number]} column @param {number} position */
  function heading([name, key], position) {
    const isNumber = position > 0 && position < 4;
    const button = element("button", "", name);
    const cell = element("th", isNumber ? "number" : "", button);
    button.addEventListener("click", () => {
      const was = cell.getAttribute("aria-sort");
      const sign = (was ? was === "ascending" : isNumber) ? -1 : 1;
      document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const keys = types.map(key);
      state.order.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : a - b));
      list();
    });
    return cell;
  }

  function followAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    const search = address.get("search") ?? "";
    const isListed = byId("rows").hasChildNodes() && search === byId("search").value;
    byId("search").value = search;
    const first = isListed ? 0 : list()[0];
    choose(Number(address.get("type") ?? first));
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const focus = document.activeElement;
    if (event.key === "/" && focus !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    } else if (["ArrowDown", "ArrowUp"].includes(event.key) && byId("list").contains(focus)) {
      event.preventDefault();
      const links = [...byId("rows").querySelectorAll("a")];
      const next = links[links.findIndex((it) => it === focus) + (event.key === "ArrowDown" ? 1 : -1)];
      next?.focus();
      if (next) location.replace(next.href);
    }
  }

  const files = [...new Set(inputs.map((it) => it.path))];
  const verdicts = Object.entries(summary.verdicts).map(([status, count]) => `${count} ${status}`).join(", ");
  const saving = report.selection.predicted ? "predicted layouts" : `${summary.shrinkable} can shrink, by ${summary.reclaimable_bytes} bytes in all`;
  document.title = `padscan: ${files[0]}`;
  byId("summary").append(
    element("h1", "", `padscan: ${files[0]}${files.length > 1 ? ` and ${files.length - 1} more` : ""}`),
    element("p", "faint", [inputs[0].target, ...(inputs[0].compilers ?? []), `${summary.examined} types: ${verdicts}`, saving].join(" · ")),
    ...[...new Set([...inputs.flatMap((it) => it.notes ?? []), ...(report.warnings ?? [])])].slice(0, 4).map((it) => element("p", "faint", `Note: ${it}`)),
    ...inputs.flatMap((it) => it.damage ?? []).slice(0, 3).map((it) => element("p", "bad", `This report is not whole, since the debug info is damaged: ${it}`)),
  );
  byId("headings").append(...columns.map(heading));
  for (const id of ["search", "shrinkable"]) {
    byId(id).addEventListener("input", () => {
      state.shown = PAGE;
      list();
    });
  }
  byId("more").addEventListener("click", () => {
    state.shown += 5 * PAGE;
    list();
  });
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", onKey);
  followAddress();
})();
