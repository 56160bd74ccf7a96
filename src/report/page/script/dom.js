// Makes elements. Text goes in as text nodes, never as markup.

/** The styles have this many classes `tint-0`, `tint-1`… that set neighbours apart. */
export const TINTS = 5;

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} selector A tag and its classes, as in `div.line.folded`.
 * @param {Record<string, string | number | boolean | undefined>} [attributes]
 * @param {...(Child | Child[])} children
 */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) made.setAttribute(name, `${value}`);
  }
  for (const child of children.flat()) {
    if (child) made.append(child);
  }
  return made;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} text @param {() => void} press @param {Record<string, string>} [attributes] */
export function button(text, press, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.addEventListener("click", press);
  return made;
}

/** The nearest element around an event's target that matches. @param {Event} event @param {string} selector */
export function around(event, selector) {
  return /** @type {HTMLElement | null} */ (/** @type {Element} */ (event.target).closest(selector));
}

/** A style that places a stretch on an axis. @param {number} start @param {number} length @param {number} whole */
export function stretch(start, length, whole) {
  return `left:${(start * 100) / whole}%;width:${(length * 100) / whole}%`;
}

/** Scrolls one pane, and not those around it. @param {HTMLElement} pane @param {Element} target */
export function reveal(pane, target) {
  const [outer, inner, margin] = [pane.getBoundingClientRect(), target.getBoundingClientRect(), 32];
  const [above, below] = [outer.top + margin - inner.top, inner.bottom + margin - outer.bottom];
  if (Math.max(above, below) > outer.height / 4) pane.scrollTop += inner.top - outer.top - outer.height / 3;
  else if (above > 0) pane.scrollTop -= above;
  else if (below > 0) pane.scrollTop += below;
}
