// Drives the HTML report of tests/cli/reports.rs in headless Chromium: node browser.js REPORT.html

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage();
  const [problems, requests] = [[], []];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => requests.push(request.url()));
  const address = pathToFileURL(process.argv[2]).href;
  await page.goto(address);
  const names = () => page.locator("#rows a").allTextContents();
  const shows = (name) => page.locator("#detail h2", { hasText: name }).waitFor();

  assert.equal((await names()).length, 13);
  assert.ok((await names()).includes("shop::<img>|`"));

  await page.keyboard.press("/");
  await page.keyboard.type("crate");
  assert.deepEqual(await names(), ["shop::Crate"]);
  await page.keyboard.press("ArrowDown");
  await shows("class shop::Crate");
  assert.deepEqual(await page.locator(".maps h3").allTextContents(), ["Now: 40 bytes", "Advised: 32 bytes"]);
  assert.equal(await page.locator(".maps .reused").textContent(), "count");
  await page.locator("#detail a", { hasText: "shop::Item" }).first().click();
  await shows("class shop::Item");

  await page.fill("#search", "");
  await page.getByRole("button", { name: "size" }).press("Enter");
  assert.equal((await names())[0], "shop::Shelf");
  await page.locator("#rows a", { hasText: "<img>" }).click();
  await shows("<img>");
  assert.ok((await page.textContent("#detail")).includes("</script"));
  assert.equal(await page.locator("img").count(), 0);

  const paper = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await paper();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await paper(), light);

  assert.deepEqual(problems, []);
  assert.deepEqual(requests, [address]);
  console.log("passed");
} finally {
  await browser.close();
}
