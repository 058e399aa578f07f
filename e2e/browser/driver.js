// Drives one page for a Go test. Each line on stdin is {selector, method, args}:
// a method of Playwright's locator for the selector, or else of those below or
// of the page. Each is answered by a line {result, error}.

import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const [executablePath, microphone, patience] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-quic", "--font-render-hinting=none", "--use-fake-device-for-media-stream", `--use-file-for-fake-audio-capture=${microphone}`],
});
const context = await browser.newContext({ permissions: ["microphone"], viewport: { width: 1280, height: 800 }, locale: "en-GB" });
const page = await context.newPage();
page.setDefaultTimeout(Number(patience));

// A refused request is the page's to handle. Any other error, such as a breach of its policy, is a fault.
const faults = [];
page.on("pageerror", (error) => faults.push(error.stack));
page.on("console", (message) => {
  if (message.type() === "error" && !/^(Failed to load resource|WebSocket connection)/.test(message.text())) faults.push(message.text());
});
page.on("dialog", (dialog) => dialog.accept());

const methods = {
  takeFaults: () => faults.splice(0),
  goto: async (url) => void (await page.goto(url)),
  reload: async () => void (await page.reload()),
  press: (key) => page.keyboard.press(key),
  denyMicrophone: () => context.clearPermissions().then(() => context.grantPermissions([])),
  async download(selector) {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);
    return (await (await download.createReadStream()).toArray()).join("");
  },
  // Checks that the page fits a phone and a desktop, and photographs it if there is a path.
  async look(path) {
    for (const [device, width, height] of [["phone", 375, 760], ["desktop", 1280, 800]]) {
      await page.setViewportSize({ width, height });
      const spills = await page.locator("html, main, #scroller").evaluateAll((all) => all.some((e) => e.scrollWidth > e.clientWidth));
      if (spills) faults.push(`the page scrolls sideways on a ${device}`);
      for (const colorScheme of path ? ["dark", "light"] : []) {
        const below = await page.locator("main").evaluate((main) => main.scrollHeight - main.clientHeight);
        await page.setViewportSize({ width, height: page.viewportSize().height + below });
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: `${path}-${device}-${colorScheme}.png` });
      }
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { selector, method, args } = JSON.parse(line);
  const target = selector ? page.locator(selector) : method in methods ? methods : page;
  try {
    console.log(JSON.stringify({ result: await target[method](...(args ?? [])) }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error.message}\n${await page.locator("body").ariaSnapshot()}` }));
  }
}
await browser.close();
