// bothy-conformance device --serve dist/adapter -- node dist/adapter/chromium.js '{origin}/?variant=cookie'
import { chromium } from "playwright-core";
import { visit } from "./visit.ts";

await visit(process.argv[2] ?? "", chromium);
