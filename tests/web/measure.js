// Measures a large report in Chromium: node measure.js REPORT.html [REPORT.json]
// It times opening the page and its keys. With the JSON of the same command it checks every type instead.

import { drawn, launch, newTab, open } from "./browser.js";
import { checkEveryType } from "./coverage.js";

const [htmlFile, jsonFile] = process.argv.slice(2);
const summary = (times) => {
  const sorted = times.map(Math.round).sort((one, other) => one - other);
  return `median ${sorted[sorted.length >> 1]} ms, most ${sorted.at(-1)} ms`;
};

/** The processor time of the page's own thread, which other programs' load does not change. */
async function threadClock(page) {
  const session = await page.createCDPSession();
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime").value * 1000;
}

/** Each step returns its own elapsed time. */
async function report(page, title, steps) {
  const [clock, elapsed, busy] = [await threadClock(page), [], []];
  for (const step of steps) {
    const before = await clock();
    elapsed.push(await step());
    busy.push((await clock()) - before);
    await drawn(page);
  }
  console.log(`${title}: ${summary(elapsed)}; processor time: ${summary(busy)}`);
}

/** From the key's arrival to the end of the frame that shows its answer. */
async function timeKey(page, key) {
  await page.evaluate(() => {
    globalThis.answered = new Promise((done) => {
      const time = (event) => requestAnimationFrame(() => setTimeout(() => done(performance.now() - event.timeStamp)));
      addEventListener("keydown", time, { once: true, capture: true });
    });
  });
  await page.keyboard.press(key);
  return page.evaluate(() => globalThis.answered);
}

async function benchmark(page) {
  const keys = (title, pressed) => report(page, title, pressed.map((key) => () => timeKey(page, key)));
  await open(page, htmlFile);
  console.log(`opening: ${Math.round(await page.evaluate(() => performance.now()))} ms`);
  await keys("a key of a search", ["/", ..."object", ...Array(6).fill("Backspace")]);
  await keys("the next type", Array(40).fill("ArrowDown"));
  await page.keyboard.press("Enter");
  await keys("the next member, or opening it", Array(10).fill(["ArrowDown", "ArrowRight"]).flat());
}

const browser = await launch("chromium");
try {
  const { page, problems } = await newTab(browser);
  if (jsonFile) {
    await open(page, htmlFile);
    const { types, members, faults } = await checkEveryType(page, jsonFile);
    problems.push(...faults);
    console.log(`${types} types, ${members} members, ${faults.length} faults`);
  } else {
    await benchmark(page);
  }
  problems.slice(0, 40).forEach((problem) => console.error(problem));
  process.exitCode = problems.length ? 1 : 0;
} finally {
  await browser.close();
}
