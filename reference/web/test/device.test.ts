// What the conformance suite cannot see through an adapter.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { closeFailure } from "../src/failure.ts";
import { type Attachment, memoryPins, retryDelay } from "../src/index.ts";
import { friendlyHost, GRANT, HOST, OPEN, scripted, terminal } from "./scripted.ts";

async function failureOf(attachment: Attachment) {
  const end = await attachment.ended;
  assert.ok(end.type === "failed");
  return end.failure;
}

test("paths are appended to a server's URL that has one", async (t) => {
  const { device, seen } = await scripted(t);
  await device.open(OPEN);
  assert.deepEqual(seen, [`/term/api/v1/hosts/${HOST}/terminal/sessions`, `/term${GRANT.stream_path}`]);
});

test("a server's URL is https, or http on the loopback (DEV-30)", async (t) => {
  for (const server of [
    "http://terminal.example",
    "http://127.0.0.1.example",
    "ws://localhost",
    "https://u:p@a.example",
  ]) {
    await assert.rejects(scripted(t, { device: { server } }), /the server's URL/, server);
  }
  const { device } = await scripted(t, { device: { server: "https://Terminal.example:443/" } });
  assert.equal(device.api.server, "https://terminal.example");
  const typed = await scripted(t, { device: { server: " HTTP://LOCALHOST:8420/Term//\r\n" } });
  assert.equal(typed.device.api.server, "http://localhost:8420/Term");
});

test("a certificate that does not verify is reported, not tried again (DEV-30)", async (t) => {
  const request = "req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout -";
  const pem = execFileSync("openssl", request.split(" "), { stdio: "pipe" });
  const tls = createServer({ key: pem, cert: pem }, (_, response) => response.end("{}")).listen(0, "127.0.0.1");
  t.after(() => tls.close());
  await once(tls, "listening");
  const { device } = await scripted(t, {
    device: { server: `https://127.0.0.1:${(tls.address() as AddressInfo).port}` },
  });
  await assert.rejects(device.open(OPEN), { reaction: "report", message: /certificate/ });
});

test("a call can wait out a rate limit, within a bound (DEV-4)", async (t) => {
  const waits = ["1", "1", undefined, "1", "60", "30"];
  const { device, seen } = await scripted(t, {
    http(_, response) {
      const wait = waits.shift();
      response.writeHead(wait ? 429 : 200, wait ? { "Retry-After": wait } : {}).end("{}");
    },
  });
  const call = (signal?: AbortSignal) => device.api.call("GET", "/hosts", { waitOutRateLimit: true, signal });
  await assert.rejects(device.api.call("GET", "/hosts"), { reaction: "wait", retryAfter: 1 });
  assert.deepEqual(await call(), {});
  await assert.rejects(call(), { reaction: "wait", retryAfter: 60 });
  assert.equal(seen.length, 5);
  await assert.rejects(call(AbortSignal.timeout(100)), { name: "TimeoutError" });
});

test("an ID or a size that is not valid causes no request", async (t) => {
  const { device, seen } = await scripted(t);
  await assert.rejects(device.open({ ...OPEN, hostId: "../users" }), /an ID is a UUID/);
  await assert.rejects(device.closeSession("../users", "done"), /an ID is a UUID/);
  await assert.rejects(
    device.open({ ...OPEN, terminal: { ...terminal, size: () => ({ cols: 0, rows: 1 }) } }),
    RangeError,
  );
  assert.deepEqual(seen, []);
});

test("dots that a URL parser would join are not dialled (DEV-9)", async (t) => {
  const stream_path = "/api/v1/terminal/sessions/.\t./elsewhere";
  const { device, seen } = await scripted(t, { http: (_, r) => r.end(JSON.stringify({ ...GRANT, stream_path })) });
  await assert.rejects(device.open(OPEN), /stream_path/);
  assert.equal(seen.length, 1);
});

test("a redirect is not followed", async (t) => {
  const { device, seen } = await scripted(t, { http: (_, r) => r.writeHead(307, { Location: "/elsewhere" }).end() });
  await assert.rejects(device.open(OPEN), { reaction: "report", status: 307 });
  assert.equal(seen.length, 1);
});

test("an answer of more than 8 MiB is refused", async (t) => {
  const { device } = await scripted(t, { http: (_, r) => r.end(`{}${" ".repeat(8 << 20)}`) });
  await assert.rejects(device.api.call("GET", "/hosts"), /longer than 8 MiB/);
});

test("the wait for an answer is bounded", async (t) => {
  const { device } = await scripted(t, { http() {}, device: { timeoutMs: 20 } });
  await assert.rejects(device.open(OPEN), { reaction: "reattach_later", message: /did not answer in time/ });
});

test("a signal gives up a handshake, and leaves an attachment alone", async (t) => {
  const [early, late] = [new AbortController(), new AbortController()];
  const { device } = await scripted(t, {
    stream: (socket) => (early.signal.aborted ? friendlyHost(socket) : early.abort()),
  });
  await assert.rejects(device.open({ ...OPEN, signal: early.signal }), { name: "AbortError" });
  const attachment = await device.open({ ...OPEN, signal: late.signal });
  late.abort();
  assert.equal(attachment.write("still here"), true);
});

test("start has the size of its moment (DEV-13)", async (t) => {
  let cols = 0;
  const { device } = await scripted(t);
  const start = await new Promise<Uint8Array>((output) => {
    device.open({ ...OPEN, terminal: { size: () => ({ cols: ++cols, rows: 9 }), output } });
  });
  assert.deepEqual([...start], [1, 0, 2, 0, 9]);
});

test("a terminal that throws ends the attachment, so no output is skipped", async (t) => {
  const { device } = await scripted(t);
  const attachment = await device.open({ ...OPEN, terminal: { ...terminal, output: () => assert.fail("no room") } });
  const { reaction, message, cutOff } = await failureOf(attachment);
  assert.deepEqual([reaction, message, cutOff, attachment.write("x")], ["report", "no room", true, false]);
});

test("too much input is refused whole, and the attachment lives on", async (t) => {
  const attachment = await (await scripted(t)).device.open(OPEN);
  assert.throws(() => attachment.write(new Uint8Array((16 << 20) + 1)), /16 MiB/);
  assert.equal(attachment.write("x"), true);
});

test("a pin that cannot be stored fails the attempt (DEV-22)", async (t) => {
  const { device } = await scripted(t, { device: { pins: { ...memoryPins(), set: () => assert.fail("disk full") } } });
  await assert.rejects(device.open(OPEN), /disk full/);
});

test("renewals that overlap are one, and a later one is another", async (t) => {
  const renew = t.mock.fn(async () => "second");
  const { device } = await scripted(t, { login: { renew } });
  await Promise.all([device.api.renew(), device.api.renew()]);
  assert.equal(renew.mock.callCount(), 1);
  await device.api.renew();
  assert.equal(renew.mock.callCount(), 2);
});

test("after 4004 the next attempt renews the token first (DEV-20)", async (t) => {
  const renew = t.mock.fn(async () => "second");
  const { device } = await scripted(t, { login: { renew }, stream: (socket) => socket.close(4004) });
  for (const renewals of [0, 1]) {
    await assert.rejects(device.open(OPEN), { reaction: "refresh" });
    assert.equal(renew.mock.callCount(), renewals);
  }
});

test("after 4012 the token is erased, and never sent again (DEV-20)", async (t) => {
  const onLogout = t.mock.fn();
  const { device, seen } = await scripted(t, { login: { onLogout }, stream: (socket) => socket.close(4012) });
  await assert.rejects(device.open(OPEN), { reaction: "logout", closeCode: 4012 });
  await assert.rejects(device.open(OPEN), { reaction: "logout", closeCode: undefined });
  assert.deepEqual([seen.length, onLogout.mock.callCount()], [2, 1]);
});

test("a message holds neither the server's free text nor a token (DEV-28, DEV-29)", async (t) => {
  assert.equal(closeFailure(4100, "\x1b]52;c;x\x07").message, "the session is closed (4100)");
  assert.equal(closeFailure(4100, "logout").message, "the session is closed (4100 logout)");
  await assert.rejects(scripted(t, { login: { accessToken: "se\ncret" } }), {
    message: "the access token is malformed",
  });
});

test("retryDelay backs off, waits as long as it is told, and leaves the rest to the person (DEV-20)", () => {
  const within = (code: number, reason: string, failures: number, low: number, high: number) => {
    const delay = retryDelay(closeFailure(code, reason), failures) ?? Number.NaN;
    assert.ok(delay >= low && delay <= high, `${code} after ${failures}: ${delay}`);
  };
  within(1006, "", 0, 125, 250);
  within(1006, "", 2000, 15_000, 30_000);
  within(4102, "", 1, 2000, 4000);
  within(4008, "retry_after=90", 0, 90_000, 90_000);
  within(4008, "", 0, 1000, 2000);
  within(4101, "token_expired", 0, 0, 0);
  assert.equal(retryDelay(closeFailure(4101, "token_expired"), 2), undefined);
  assert.equal(retryDelay(closeFailure(4008, "retry_after=999999999"), 0), undefined);
  for (const code of [1000, 4000, 4002, 4012, 4100, 4103, 4104, 4999]) {
    assert.equal(retryDelay(closeFailure(code, ""), 0), undefined, `${code}`);
  }
});
