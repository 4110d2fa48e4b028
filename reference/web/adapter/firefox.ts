// bothy-conformance device --serve dist/adapter -- node dist/adapter/firefox.js '{origin}/?variant=cookie'
import { firefox } from "playwright-core";
import { visit } from "./visit.ts";

await visit(process.argv[2] ?? "", firefox, "moz-firefox");
