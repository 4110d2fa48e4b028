// The client against the real server and host of `bothy demo --serve`.
import assert from "node:assert/strict";
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { existsSync, mkdtempSync, rmSync, watch } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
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
