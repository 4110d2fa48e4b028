import { execFileSync } from "node:child_process";
import type { BrowserType } from "playwright-core";

/** Opens the adapter's page in the browser of that name on the PATH, until the runner is done. */
export async function visit(url: string, type: BrowserType, channel?: string): Promise<void> {
  const executablePath = execFileSync("which", [type.name()], { encoding: "utf8" }).trim();
  let stopped = false;
  process.on("SIGTERM", () => {
    stopped = true;
  });
  const browser = await type.launch({ executablePath, channel });
  try {
    const page = await browser.newPage();
    page.on("pageerror", (error) => console.error(error.stack));
    await page.goto(url);
    await page.getByText("The runner has closed the connection.").waitFor({ timeout: 0 });
  } catch (error) {
    // The runner's SIGTERM closes the browser. Saying so would push the page's own error out of the report.
    if (!stopped) throw error;
  } finally {
    await browser.close();
  }
}
