// bothy-conformance device --serve dist/adapter, then open /?variant=native or /?variant=cookie.
import { adapter } from "./adapter.ts";

const variant = new URLSearchParams(location.search).get("variant") ?? "cookie";
const runner = new WebSocket(`${location.origin.replace("http", "ws")}/conformance/adapter`);
const receive = adapter({ name: "TypeScript in a browser", variant }, (message) => runner.send(message));
runner.onmessage = ({ data }) => receive(data);
runner.onclose = () => document.body.append("The runner has closed the connection.");
