// Drives one browser for the Go package conformance/chromium. Each line of input is a request with the
// body of a function, and each line of output the answer. It ends with its input.
import { createInterface } from "node:readline";
import type { CDPSession, Page } from "playwright-core";
import { launchers } from "./browsers.ts";

interface Tab {
  page: Page;
  /** Firefox has neither. */
  cdp?: CDPSession;
  authenticatorId?: string;
  /** Policy violations, uncaught errors and requests to other origins. */
  faults: string[];
}

const [name, executablePath, ...args] = process.argv.slice(2);
const { browser, equip } = await launchers[name as keyof typeof launchers]({ executablePath, args });
const tabs = new Map<number, Tab>();
const AsyncFunction = (async () => {}).constructor;

/** A browser profile of its own, with a virtual authenticator. */
async function newTab({ origin, patienceMs }: { origin: string; patienceMs: number }) {
  const context = await browser.newContext({ viewport: { width: 1000, height: 640 } });
  context.setDefaultTimeout(patienceMs);
  const faults: string[] = [];
  const checkOrigin = (url: string) => {
    if (new URL(url.replace(/^ws/, "http")).origin !== origin) faults.push(`a request to ${url}`);
  };
  context.on("request", (request) => checkOrigin(request.url()));
  context.on("weberror", (error) => faults.push(`${error.error().stack}`));
  context.on("console", (message) => {
    if (/Content.Security.Policy|Trusted/i.test(message.text())) faults.push(message.text());
  });
  const page = await context.newPage();
  page.on("dialog", (dialog) => {
    if (dialog.type() !== "beforeunload") faults.push(`a dialog: ${dialog.message()}`);
    dialog.accept();
  });
  return { page, faults, ...(await equip(page)) };
}

async function answer(line: string) {
  const { id, tab, script, args } = JSON.parse(line);
  try {
    if (!tabs.has(tab)) tabs.set(tab, await newTab(args[0]));
    const run = AsyncFunction("{ page, cdp, authenticatorId, faults }", "args", script);
    console.log(JSON.stringify({ id, result: await run(tabs.get(tab), args) }));
  } catch (error) {
    console.log(JSON.stringify({ id, error: String(error) }));
  }
}

for await (const line of createInterface({ input: process.stdin })) answer(line);
await browser.close();
