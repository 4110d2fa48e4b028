// bothy-conformance device --serve dist/adapter -- node dist/adapter/chromium.js '{origin}/?variant=cookie'
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage();
  page.on("pageerror", (error) => console.error(error));
  await page.goto(process.argv[2] ?? "");
  await page.getByText("The runner has closed the connection.").waitFor({ timeout: 0 });
} finally {
  await browser.close();
}
