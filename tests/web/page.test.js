// Drives the reports that tests/cli/page.rs makes, from their folder: BROWSER=firefox node page.test.js

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import axe from "axe-core";
import { drawn, launch, newTab, open } from "./browser.js";
import { checkEveryType } from "./coverage.js";

const browserName = process.env.BROWSER ?? "chromium";
const browser = await launch(browserName);
const { page, problems } = await newTab(browser);
after(() => browser.close());
afterEach(() => assert.deepEqual(problems.splice(0), []));

const texts = (selector) => page.$$eval(selector, (all) => all.map((element) => element.textContent));
const text = async (selector) => (await texts(selector)).join("\n");
const count = async (selector) => (await texts(selector)).length;
const scrollOf = (selector) => page.$eval(selector, (element) => Math.round(element.scrollTop));

/** Clicks the first element whose text starts with `start`. */
async function click(selector, start = "") {
  const position = (await texts(selector)).findIndex((found) => found.startsWith(start));
  assert.ok(position >= 0, `no ${selector} starts with "${start}"`);
  await (await page.$$(selector))[position].click();
  await drawn(page);
}

async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await drawn(page);
}

/** The boxes of each alternative's lane, by their names. */
const lanes = () => page.$$eval(".choices > .track", (tracks) => tracks.map((track) => [...track.querySelectorAll(".box")].map((box) => box.title.split(": ")[0])));

test("each byte of each type is covered, and each member can be reached", async () => {
  for (const name of ["kernel", "classes", "enums", "windows"]) {
    await open(page, `${name}.html`);
    const { members, faults } = await checkEveryType(page, `${name}.json`);
    assert.deepEqual(faults, []);
    assert.ok(members > 5);
  }
  await page.addStyleTag({ content: ".box.hidden { display: none }" });
  const { faults } = await checkEveryType(page, "windows.json");
  assert.ok(["shop::Item: bit 0 is blank", "shop::Item: vptr has no box that can be picked"].every((fault) => faults.includes(fault)), "the check can fail");
});

test("a Rust enum has a lane for each variant, with its tag or niche and its padding", async () => {
  await open(page, "enums.html", { type: "enums::Shape" });
  assert.deepEqual(await texts(".caption b"), ["variant Dot", "variant Circle", "variant Square"]);
  assert.equal(await count(".track .box.hidden"), 3);
  assert.equal(await count(".track:has(.padding)"), 3);
  await open(page, "enums.html", { type: "enums::Niche" });
  assert.deepEqual(await texts(".track:has(.hidden) .caption b"), ["variant Nothing"]);
});

test("each alternative of a union has a lane of its own", async () => {
  await open(page, "kernel.html", { type: "attributes" });
  const all = await lanes();
  assert.equal(all.length, 21);
  assert.deepEqual(all[19].filter((name) => name.includes("_")), ["program9_key", "program9_value"]);
});

test("a bit-field of a large type can be seen and picked, and its offset is explained", async () => {
  await open(page, "kernel.html", { type: "task" });
  await click(".bits .box", "policy");
  assert.match(await text("[role=row][aria-selected]"), /^408\+2b3bpolicy/);
  assert.match(await text(".picked"), /3 bits at byte 408 \(0x198\), bit 2/);
  assert.match(await text(".legend"), /2\+5b means 2 bytes and 5 bits/);
  await press("+", "+", "+", "+", "+");
  assert.equal(await text(".scale"), "8 bits a line");
  assert.deepEqual(await texts(".marked"), ["policy"]);
});

test("a row marks its bytes, a member opens in place, and a long array folds", async () => {
  await open(page, "kernel.html", { type: "task" });
  assert.match(await text(".folded"), /name ⋮ [\d,]+ bytes, folded/);
  await click(".member b", "pages");
  await press("ArrowRight", "ArrowDown", "ArrowDown", "ArrowDown");
  assert.match(await text(".picked"), /^pages › count: 8 bytes at byte 448/);
  assert.deepEqual(await texts(".marked"), ["count"]);
  assert.match(await text("[aria-expanded=true]"), /the first of 4 elements/);
  await open(page, "classes.html", { type: "Paired" });
  await click(".opener");
  assert.ok((await texts(".box")).includes("second"), "a library's type opens too");
});

test("a flexible array's bytes and unknown bytes are drawn", async () => {
  await open(page, "kernel.html", { type: "message" });
  assert.ok((await texts(".box")).includes("text"));
  await open(page, "classes.html", { type: "Incomplete" });
  assert.ok((await count(".box.unknown")) > 0);
});

test("a member leads to its own type among several of that name", async () => {
  for (const [holder, member] of [["device", "chip"], ["controller", "line"]]) {
    await open(page, "kernel.html", { type: holder });
    await click(".member a", "struct irq_info");
    assert.equal((await texts(".member b"))[0], member);
  }
});

test("every holder of a type is counted, and can be listed", async () => {
  for (const [tab, title] of [["details", "Held by 51 types"], ["change", "Types that hold it (51)"]]) {
    await open(page, "kernel.html", { type: "page", tab });
    assert.ok((await text(".section h3")).includes(title));
    await click(".section button", "Show the other 39");
    assert.equal((await texts(".section a")).filter((name) => name.startsWith("page_holder")).length, 50);
  }
});

test("a link leads to the same type in a report that is made again", async () => {
  await open(page, "kernel.html", { type: "device" });
  await click(".member a", "struct irq_info");
  const place = await page.evaluate(() => location.hash.slice(1));
  await open(page, "grown.html", place);
  assert.equal((await texts(".member b"))[0], "chip");
  await open(page, "grown.html", { type: "gone" });
  assert.match(await text("#content"), /This report has no type gone/);
});

test("Back restores the search, the sort and the scroll", async () => {
  await open(page, "kernel.html");
  await press("/", "a");
  await click("#headings button", "type");
  await page.$eval("#list", (list) => list.scrollTo(0, 1e5));
  await page.waitForSelector("#rows a[title=task]");
  await click("#rows a", "task");
  await click(".member b", "stack");
  const state = async () => [await page.$eval("#search", (box) => box.value), await text("[aria-sort]"), await text(".picked"), await scrollOf("#list"), await scrollOf("#members"), await scrollOf("#map")];
  const before = await state();
  assert.ok(before.every(Boolean), `${before}`);
  await press("Enter");
  assert.equal(await text("h2"), "struct page");
  await press("/", "q");
  await page.evaluate(() => new Promise((done) => (addEventListener("popstate", () => done()), history.back())));
  assert.deepEqual(await state(), before);
});

test("a search puts the exact name first, and the detail is one key from its row", async () => {
  await open(page, "kernel.html");
  await press("/", ..."page");
  assert.equal((await texts("#rows a"))[0], "page");
  await press("ArrowDown", "Enter");
  assert.equal(await page.evaluate(() => document.activeElement.id), "members");
  await press("Escape");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "page");
});

test("a phone shows long names so that they differ, in a list and in a diff", async () => {
  for (const file of ["classes.html", "classes-diff.html"]) {
    await open(page, file, { view: "list", search: "OrderedMap" }, 360);
    assert.deepEqual((await texts("#rows .differs")).sort(), [" with Reader", " with Writer"]);
    assert.ok(await page.$eval("#list", (list) => list.scrollWidth <= list.clientWidth));
    await click("#rows a");
    assert.ok(await page.$eval("#content", (content) => content.clientWidth > 300 && content.scrollWidth <= content.clientWidth));
  }
});

test("advice and a diff join each member to its new place, and mark those that changed", async () => {
  await open(page, "kernel.html", { type: "task", tab: "change" });
  assert.deepEqual(await texts(".sides h3"), ["Now", "Advised"]);
  assert.equal(await count(".slot.changed"), 2 * (await count("path.changed")));
  assert.ok((await texts(".slot em")).includes("moved") && (await count(".slot")) < 60);
  while (await count(".fold")) await click(".fold button");
  assert.equal(await count(".ribbons path"), 112);
  await open(page, "kernel-diff.html", { type: "task" });
  assert.deepEqual(await texts(".slot.changed .name"), ["addedadded"]);
});

test("the first screen shows where the bytes are, and the key of its order", async () => {
  await open(page, "kernel.html");
  assert.equal(await text("[aria-sort=descending]"), "total");
  assert.match(await text("#count"), /by total bytes saved/);
  assert.equal((await texts(".savings a"))[0], (await texts("#rows a"))[0]);
  await click(".treemap a", "kernel.c");
  assert.match(await text("#count"), /^59 of 61 types/);
  await click("a.tile", "task");
  assert.equal(await text("h2"), "struct task");
});

test("a census is a treemap of the live bytes, with the savings beside it", async () => {
  await open(page, "heap.html");
  const { heap, types } = JSON.parse(readFileSync("heap.json", "utf8"));
  const largest = types.reduce((one, other) => (other.live.bytes > one.live.bytes ? other : one));
  const areaOf = (selector) => page.$eval(selector, (tile) => tile.offsetWidth * tile.offsetHeight);
  const share = (await areaOf(`.tile[title^="${largest.name},"]`)) / (await areaOf(".treemap"));
  assert.ok(Math.abs(share - largest.live.bytes / heap.live_bytes) < 0.01, `${share}`);
  assert.ok((await count(".tile .wasted")) > 0);
  await click(".savings a", heap.savings.find((saving) => !saving.alternative).type);
  assert.match(await text("#content"), /live objects.*To free/s);
});

test("a prediction says that it is one, and a check names its binary", async () => {
  await open(page, "predict.html");
  assert.equal(await text(".badge"), "Predicted");
  assert.deepEqual(await texts(".sides h3"), ["Read: x86_64-linux-gnu", "Predicted: i686-linux-gnu"]);
  assert.equal(await text("#count"), "1 type, by the order given");
  await open(page, "check.html");
  assert.deepEqual([await text("h1"), await text(".badge")], ["padscan kernel.so", "Check failed"]);
});

test("the page has what the text has", async () => {
  await open(page, "kernel.html", { type: "queue", tab: "details" });
  for (const said of [/head_lock, tail_lock/, /two cache lines: straddler/, /No member order is smaller/, /Also named queue_t/]) {
    assert.match(await text("#content"), said);
  }
  await open(page, "classes.html");
  assert.match(await text(".notes"), /Folded away: \d+ more types/);
  await open(page, "enums.html", { only: "shrinkable", search: "Message" });
  await click("#rows a", "enums::Message");
  assert.match(await text(".callout.good"), /box/i, "a fix that is no order counts as shrinking");
});

const back = () => page.evaluate(() => new Promise((done) => (addEventListener("popstate", () => done()), history.back())));
const isShown = (selector) => page.$eval(selector, (element) => element.offsetParent !== null);
const styleOf = (selector, property) => page.$$eval(selector, (all, name) => all.map((one) => getComputedStyle(one).getPropertyValue(name)), property);

test("the address of a type that the keys reached opens on that type in a narrow window", async () => {
  await open(page, "kernel.html");
  await press("/", ..."task", "Enter");
  await page.waitForFunction(() => location.hash.includes("type=task"));
  await open(page, "kernel.html", await page.evaluate(() => location.hash.slice(1)), 800);
  assert.deepEqual([await isShown("#content"), await text("h2")], [true, "struct task"]);

  await press("Escape", "Enter");
  await back();
  assert.ok(await isShown("#list"), "Back still returns to the list");
});

test("Back after a search returns to the type that was open", async () => {
  for (const width of [1400, 800]) {
    await open(page, "kernel.html", { type: "queue" }, width);
    await press("/", ..."task", "Enter");
    assert.equal(await text("h2"), "struct task");
    await back();
    assert.deepEqual([await isShown("#content"), await text("h2")], [true, "struct queue"]);
  }
});

test("the list has the order that its heading names, and each bar has its saving's length", async () => {
  await open(page, "kernel.html");
  const totals = (await texts("tr.item td:nth-child(2)")).filter(Boolean).map((total) => Number(total.replace(",", "")));
  assert.deepEqual(totals, totals.toSorted((one, other) => other - one));
  const [saved, shares] = [await texts(".savings b"), await styleOf(".savings li", "--share")].map((all) => all.map(parseFloat));
  assert.ok(new Set(saved).size > 1);
  saved.forEach((bytes, at) => assert.ok(Math.abs(shares[at] - (100 * bytes) / Math.max(...saved)) < 0.1));
});

test("a failed check lists the failing types as links, under another badge than a pass", async () => {
  await open(page, "passed.html");
  const ofAPass = await styleOf(".badge", "background-color");
  await open(page, "check.html");
  assert.notDeepEqual(await styleOf(".badge", "background-color"), ofAPass);
  await click("#rows a", "task");
  assert.match(await text("#content"), /It fails max-size/);
});

test("verify says first whether it passed", async () => {
  await open(page, "verify.html");
  assert.deepEqual([await text(".badge"), (await texts(".totals b"))[0], await count(".treemap")], ["Verify passed", "Passed", 0]);
});

test("neighbouring unions stand apart, and the strip shows the padding inside members", async () => {
  await open(page, "classes.html", { type: "Packet" });
  assert.deepEqual((await texts(".union-title")).map((title) => title.split(" at ")[1]), ["0 is one of:", "4 is one of:"]);
  await open(page, "kernel.html", { type: "task" });
  assert.equal(await count(".strip .padding.nested"), 1);
});

test("a type that grew for two reasons has both", async () => {
  for (const [type, own] of [["Cache", /vptr added/], ["Shard", /align 4 → 64/]]) {
    await open(page, "classes-diff.html", { type });
    assert.match(await text(".callout"), /counter resized/);
    assert.match(await text(".callout"), own);
  }
});

test("a search finds a library's type that a listed one holds", async () => {
  await open(page, "classes.html", { search: "std::pair" });
  await click("#rows a");
  assert.match(await text("h2"), /^struct std::pair</);
});

test("on a phone, the picked row stays in view", async () => {
  await open(page, "kernel.html", { view: "list", search: "task" }, 360);
  await press("/", "ArrowDown", "Enter");
  for (let row = 0; row < 20; row++) {
    await press("ArrowDown");
    assert.ok(await page.$eval("[role=row][aria-selected]", (picked) => picked.getBoundingClientRect().bottom <= innerHeight), `row ${row}`);
  }
});

test("a Rust report has a tile for each module", async () => {
  await open(page, "own-enums.html");
  await click(".treemap a", "enums/wire");
  assert.deepEqual(await texts("#rows a"), ["enums::wire::Frame"]);
});

test("the static data is a treemap of sections and variables", async () => {
  for (const file of ["statics.html", "kernel.html"]) {
    await open(page, file);
    assert.match(await text(".totals"), /bytes of static data/);
    await click(".statics .folder a.tile", "task");
    assert.equal(await text("h2"), "struct task");
  }
});

test("markup in a name stays text", async () => {
  await open(page, "hostile.html", { type: "shop::<img>|`" });
  assert.match(await text("#content"), /<img>.*<\/script/s);
  assert.equal(await count("img"), 0);
});

// Firefox cannot be told which colour scheme to use while it runs.
if (browserName === "chromium") {
  test("axe-core finds no serious fault, in light and dark, narrow and wide", async () => {
    const views = [["kernel.html", {}], ["kernel.html", { view: "list", search: "e" }], ["classes.html", { type: "Diamond" }], ["classes.html", { type: "Diamond", tab: "details" }], ["kernel.html", { type: "page", tab: "change" }], ["heap.html", {}]];
    for (const [file, place] of views) {
      await open(page, file, place);
      await page.evaluate(axe.source);
      for (const [scheme, width] of [["light", 1400], ["dark", 1400], ["light", 360], ["dark", 360]]) {
        await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
        await page.setViewport({ width, height: 800 });
        await drawn(page);
        const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
        const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), [], `${file} ${JSON.stringify(place)}, ${scheme}, ${width}`);
      }
    }
  });
}
