// bothy-conformance device --serve dist/adapter -- node dist/adapter/chromium.js '{origin}/?variant=cookie'
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
let stopped = false;
process.on("SIGTERM", () => {
  stopped = true;
});
const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage();
  page.on("pageerror", (error) => console.error(error.stack));
  await page.goto(process.argv[2] ?? "");
  await page.getByText("The runner has closed the connection.").waitFor({ timeout: 0 });
} catch (error) {
  // The runner's SIGTERM closes the browser. Saying so would push the page's own error out of the report.
  if (!stopped) throw error;
} finally {
  await browser.close();
}
