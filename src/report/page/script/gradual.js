// Fills a pane a screenful at a time, so that a large type holds up no key.

const STEPS_AT_ONCE = 24;

/** What is left to draw in each pane. @type {WeakMap<HTMLElement, {steps: Iterator<unknown>, afterSome: () => void}>} */
const unfinished = new WeakMap();

/** @param {HTMLElement} pane */
function drawSome(pane) {
  const work = unfinished.get(pane);
  for (let count = 0; work && count < STEPS_AT_ONCE; count++) {
    if (!work.steps.next().done) continue;
    unfinished.delete(pane);
    break;
  }
  pane.setAttribute("aria-busy", `${unfinished.has(pane)}`);
  work?.afterSome();
}

/** Draws at once as much as it takes. @param {HTMLElement} pane @param {() => unknown} isEnough */
export function drawUntil(pane, isEnough) {
  while (unfinished.has(pane) && !isEnough()) drawSome(pane);
}

/** @param {HTMLElement} pane @param {number} top */
export function scrollPane(pane, top) {
  if (top > 0) drawUntil(pane, () => pane.scrollHeight > top + pane.clientHeight);
  pane.scrollTop = top;
}

/** Each step adds a line to the pane, which is emptied first. @param {HTMLElement} pane @param {Iterator<unknown>} steps @param {() => void} afterSome */
export function drawGradually(pane, steps, afterSome) {
  const work = { steps, afterSome };
  const goOn = () => {
    if (!pane.isConnected || unfinished.get(pane) !== work) return;
    drawSome(pane);
    setTimeout(goOn);
  };
  pane.replaceChildren();
  unfinished.set(pane, work);
  drawSome(pane);
  // The first screenful is painted before any more is drawn.
  requestAnimationFrame(() => setTimeout(goOn, 20));
}
