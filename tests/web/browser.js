// Starts a headless browser that opens local files and nothing else.

import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const onPath = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();

/** `name` is `chromium` or `firefox`. The variables CHROMIUM and FIREFOX name other programs. */
export function launch(name) {
  if (name === "firefox") {
    const extraPrefsFirefox = {
      "network.dns.disabled": true,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
    };
    return puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX ?? onPath("firefox-esr"), extraPrefsFirefox, timeout: 120_000 });
  }
  const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
  // Chromium refuses to start as root with its sandbox.
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  return puppeteer.launch({ executablePath: process.env.CHROMIUM ?? onPath("chromium"), args, pipe: true, timeout: 120_000, protocolTimeout: 600_000 });
}

/** A tab that keeps a list of its errors, and of its requests for anything but a file. */
export async function newTab(browser) {
  const page = await browser.newPage();
  const problems = [];
  page.setDefaultTimeout(120_000);
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => /^(file|data|about):/.test(request.url()) || problems.push(request.url()));
  return { page, problems };
}

/** Waits until what was asked for has been drawn. */
export function drawn(page) {
  return page.evaluate(async () => {
    do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    while (document.querySelector("[aria-busy=true]"));
  });
}

/** `place` is what the address holds after `#`. */
export async function open(page, file, place = {}, width = 1400) {
  await page.goto("about:blank");
  await page.setViewport({ width, height: width < 600 ? 740 : 900 });
  await page.goto(`${pathToFileURL(resolve(file)).href}#${new URLSearchParams(place)}`);
  await drawn(page);
}
