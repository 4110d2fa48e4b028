// bothy-conformance device -- node dist/adapter/stdio.js
import { createInterface } from "node:readline";
import tls from "node:tls";
import { dial } from "../src/node.ts";
import { adapter } from "./adapter.ts";

// An app would set NODE_EXTRA_CA_CERTS. The runner's CA comes too late for that, and Node 20's fetch has no option for one.
const { createSecureContext } = tls;
function trust(ca?: string) {
  tls.createSecureContext = (options) => createSecureContext({ ...options, ca });
}

const platform = { name: "TypeScript in Node", variant: "native", features: ["tls", "timers"], dial, trust };
const receive = adapter(platform, (message) => process.stdout.write(`${message}\n`));
createInterface({ input: process.stdin })
  .on("line", receive)
  .on("close", () => process.exit());
