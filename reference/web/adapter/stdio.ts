// bothy-conformance device -- node dist/adapter/stdio.js
import { createInterface } from "node:readline";
import { dial } from "../src/node.ts";
import { adapter } from "./adapter.ts";

const receive = adapter("TypeScript in Node", "native", (message) => process.stdout.write(`${message}\n`), dial);
createInterface({ input: process.stdin })
  .on("line", receive)
  .on("close", () => process.exit());
