// The client against the real server and host of `bothy demo --serve`.
import assert from "node:assert/strict";
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { existsSync, mkdtempSync, rmSync, watch } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { WebSocket } from "ws";
import { demoDevice } from "../example/demo.ts";
import { fromRoot } from "./support.ts";

const folder = mkdtempSync(join(tmpdir(), "bothy-web-"));
const file = join(folder, "demo.json");
let demo: ChildProcess;
let exited: Promise<unknown>;

before(async () => {
  const watcher = watch(folder);
  const env = { ...process.env, HOME: folder, SHELL: "/bin/sh" }; // The person's own start-up files must not run.
  demo = spawn(fromRoot("bin/bothy"), ["demo", "--serve", file], { env, stdio: ["ignore", "ignore", "inherit"] });
  exited = once(demo, "exit");
  const written = new Promise((resolve) => watcher.on("change", () => existsSync(file) && resolve(true)));
  await Promise.race([written, exited]).finally(() => watcher.close());
  assert.ok(existsSync(file), "bothy demo has ended");
});

after(async () => {
  demo.kill();
  await exited.finally(() => rmSync(folder, { recursive: true }));
});

function example(args: string[], input = "") {
  const script = fromRoot("reference/web/dist/example/shell.js");
  return spawnSync(process.execPath, [script, ...args], { input, encoding: "utf8", timeout: 120_000 });
}

/** A terminal that keeps live and replayed output apart. */
function screen() {
  const events = new EventEmitter();
  const text = { live: "", replay: "" };
  return {
    text,
    size: () => ({ cols: 80, rows: 24 }),
    output(data: Uint8Array, replay: boolean) {
      text[replay ? "replay" : "live"] += Buffer.from(data).toString();
      events.emit("output");
    },
    async shows(wanted: string) {
      while (!text.live.includes(wanted)) await once(events, "output");
    },
  };
}

test("the example reaches a shell and ends with its exit code", () => {
  const { stdout, stderr, status } = example([file], "echo $((6 * 7))-ok; exit 7\n");
  assert.match(stdout, /42-ok/, stderr);
  assert.equal(status, 7);
});

test("the example names what is wrong with its file", () => {
  const { stderr, status } = example([fromRoot("reference/web/package.json")]);
  assert.deepEqual({ stderr, status }, { stderr: "shell: this is not a file of `bothy demo --serve`\n", status: 255 });
});

test("a session survives a detach and a renewed token, and is replayed (DEV-17, DEV-21)", async () => {
  const { device, hostId, profile } = demoDevice(file);
  const [first, second] = [screen(), screen()];
  const opened = await device.open({ hostId, profile, terminal: first });
  opened.write("kept=$((6 * 7)); echo $kept-before\n");
  await first.shows("42-before");
  opened.detach();
  await device.api.renew();

  const attached = await device.attach({ hostId, sessionId: opened.sessionId, terminal: second });
  attached.resize({ cols: 101, rows: 33 });
  attached.write("echo $kept-after; stty size; exit 3\n");
  assert.deepEqual(await attached.ended, { type: "exit", exitCode: 3 });
  assert.match(second.text.replay, /42-before/);
  assert.match(second.text.live, /42-after\s+33 101/);
});

test("a session that is closed over HTTP ends its attachment as cut off (DEV-19)", async () => {
  const { device, hostId, profile } = demoDevice(file);
  const terminal = screen();
  const attachment = await device.open({ hostId, profile, terminal });
  attachment.write("echo $((6 * 7))-ok\n");
  await terminal.shows("42-ok");
  await device.closeSession(attachment.sessionId, "done");
  const end = await attachment.ended;
  assert.ok(end.type === "failed");
  assert.deepEqual([end.failure.reaction, end.failure.reason, end.failure.cutOff], ["closed", "client_closed", true]);
});

test("a command's streams arrive whole and apart across cut links (EXE-10, EXE-13)", async (t) => {
  const listens = t.mock.method(WebSocket.prototype, "addEventListener");
  const cut = () => (listens.mock.calls.at(-1)?.this as WebSocket | undefined)?.terminate();
  const { device, hostId, profile } = demoDevice(file);
  const input = randomBytes(1 << 20);
  const [stdout, stderr]: [Uint8Array[], Uint8Array[]] = [[], []];
  let [length, cuts] = [0, 0];
  const running = device.exec({
    ...{ hostId, profile, command: "cat; echo done >&2; exit 3" },
    stdout(data) {
      stdout.push(data);
      length += data.length;
      if (cuts < 2 && length > (cuts + 1) * 300_000 && ++cuts) cut();
    },
    stderr: (data) => stderr.push(data),
  });
  running.write(input);
  running.endInput();
  assert.deepEqual(await running.ended, { type: "exit", exitCode: 3 });
  assert.ok(Buffer.concat(stdout).equals(input));
  assert.deepEqual(
    [`${Buffer.concat(stderr)}`, new Set(listens.mock.calls.map((call) => call.this)).size],
    ["done\n", 3],
  );
});

test("a signal and a shut stream end a command as in a pipeline (EXE-14, EXE-15)", async () => {
  const { device, hostId, profile } = demoDevice(file);
  const sleeper = device.exec({
    hostId,
    profile,
    command: "echo; exec sleep 1000",
    stdout: () => sleeper.signal("SIGTERM"),
  });
  assert.deepEqual(await sleeper.ended, { type: "exit", exitCode: 128 + 15 });
  const flood = device.exec({ hostId, profile, command: "exec yes", stdout: () => flood.shut("stdout") });
  assert.deepEqual(await flood.ended, { type: "exit", exitCode: 128 + 13 });
});

test("a command on a PTY has a terminal, a name and a deadline", async () => {
  const { device, hostId, profile } = demoDevice(file);
  const terminal = screen();
  const session = device.session({
    ...{ hostId, profile, terminal, name: "size", command: "stty size; read line; exit 4" },
    onDeadline: (deadline) => session.write(`${deadline?.reason}\n`),
  });
  assert.deepEqual(await session.ended, { type: "exit", exitCode: 4 });
  assert.match(terminal.text.live, /24 80/);
  assert.match(terminal.text.live, /idle_timeout/);
  assert.equal((await device.api.call("GET", `/terminal/sessions/${session.sessionId}?with=limits`)).name, "size");
});
