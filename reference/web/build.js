// Bundles all but the console into dist/. It needs nothing outside this folder, so a copy builds too.
import { buildSync } from "esbuild";

const bundle = (entryPoints, options) =>
  buildSync({ entryPoints, bundle: true, format: "esm", logLevel: "warning", ...options });

try {
  bundle(["src/index.ts"], { outfile: "dist/bothy-terminal.js" });
  bundle(["adapter/page.ts", "adapter/index.html"], { loader: { ".html": "copy" }, outdir: "dist/adapter" });
  bundle(["adapter/stdio.ts", "adapter/chromium.ts", "example/shell.ts", "test/*.ts"], {
    platform: "node",
    packages: "external",
    outdir: "dist",
  });
} catch (error) {
  if (!error.errors) throw error;
  process.exitCode = 1; // esbuild has printed them.
}
