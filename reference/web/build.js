// Bundles all but the console into dist/. It needs nothing outside this folder, so a copy builds too.
import { rmSync } from "node:fs";
import { buildSync } from "esbuild";

const bundle = (entryPoints, options) =>
  buildSync({ entryPoints, bundle: true, format: "esm", logLevel: "warning", ...options });

rmSync("dist/lib", { recursive: true, force: true }); // tsc writes it next, and would leave the files of deleted sources.
try {
  bundle(["src/index.ts"], { outfile: "dist/bothy-terminal.js" });
  bundle(["adapter/page.ts", "adapter/index.html"], { loader: { ".html": "copy" }, outdir: "dist/adapter" });
  bundle(["adapter/stdio.ts", "adapter/chromium.ts", "adapter/firefox.ts", "example/shell.ts", "test/*.ts"], {
    platform: "node",
    packages: "external",
    outdir: "dist",
  });
} catch (error) {
  if (!error.errors) throw error;
  process.exitCode = 1; // esbuild has printed them.
}
