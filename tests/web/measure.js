// Measures a large report in Chromium: node measure.js REPORT.html [REPORT.json]
// It times opening the page and its keys. With the JSON of the same command it checks every type instead.

import { launch, newTab, open } from "./browser.js";
import { checkEveryType } from "./coverage.js";

const [htmlFile, jsonFile] = process.argv.slice(2);
const summary = (times) => {
  const sorted = times.map(Math.round).sort((one, other) => one - other);
  return `median ${sorted[sorted.length >> 1]} ms, most ${sorted.at(-1)} ms`;
};

/** From the key's arrival to the end of the frame that shows its answer. */
async function timeKeys(page, keys) {
  const times = [];
  for (const key of keys) {
    await page.evaluate(() => {
      globalThis.answered = new Promise((done) => {
        const time = (event) => requestAnimationFrame(() => setTimeout(() => done(performance.now() - event.timeStamp)));
        addEventListener("keydown", time, { once: true, capture: true });
      });
    });
    await page.keyboard.press(key);
    times.push(await page.evaluate(() => globalThis.answered));
  }
  return summary(times);
}

async function benchmark(page) {
  const opening = [];
  for (let run = 0; run < 3; run++) {
    await open(page, htmlFile);
    opening.push(await page.evaluate(() => performance.now()));
  }
  console.log(`opening: ${summary(opening)}`);
  console.log(`a key of a search: ${await timeKeys(page, ["/", ..."object", ...Array(6).fill("Backspace")])}`);
  console.log(`the next type: ${await timeKeys(page, Array(40).fill("ArrowDown"))}`);
  await page.keyboard.press("Enter");
  console.log(`the next member, or opening it: ${await timeKeys(page, Array(10).fill(["ArrowDown", "ArrowRight"]).flat())}`);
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
