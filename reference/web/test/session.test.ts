// What the conformance suite cannot bring about, or leaves to the library.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { type TestContext, test } from "node:test";
import type { WebSocket } from "ws";
import { encodeFrame, type HostFrame, MAX_DATA } from "../src/frames.ts";
import type * as bothy from "../src/index.ts";
import { dial } from "../src/node.ts";
import { GRANT, handshaking, OPEN, scripted } from "./scripted.ts";

const START = 1;

interface Peer {
  socket: WebSocket;
  send(frame: HostFrame): void;
}

/** A session, and a host that emits `channel` at each `start`. `script.attach` may have an answer get lost. */
async function opened(
  t: TestContext,
  script: { resumes: boolean; attach?(): boolean; dial?: bothy.Dial },
  terminal: Partial<bothy.SessionTerminal> = {},
) {
  const events = new EventEmitter();
  const { device } = await scripted(t, {
    device: { dial: script.dial ?? dial },
    http: ({ url }, response) =>
      url?.endsWith("/attach") && script.attach?.() ? response.destroy() : response.end(JSON.stringify(GRANT)),
    stream: (socket) =>
      handshaking(socket, script.resumes ? "resume" : undefined, (frame, reply) => {
        if (frame[0] !== START) return;
        const send = (frame: HostFrame) => reply(encodeFrame(frame));
        if (script.resumes) send({ type: "resumed", turn: 1, output: 0, room: 1 << 20, replay: false, input: 0 });
        events.emit("channel", { socket, send });
      }),
  });
  const session = device.session({ ...OPEN, terminal: { ...OPEN.terminal, ...terminal } });
  t.after(() => session.detach());
  const next = async (): Promise<Peer> => (await Promise.race([once(events, "channel"), session.ended.then(fail)]))[0];
  return { session, next, first: await next() };
}

const fail = (end: bothy.SessionEnd) => assert.fail(`the session has ended: ${JSON.stringify(end)}`);

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test("a 4103 that the session's own unanswered attach may have caused is no takeover", async (t) => {
  let attaches = 0;
  const { session, first, next } = await opened(t, { resumes: true, attach: () => ++attaches === 1 });
  first.socket.terminate();
  (await next()).socket.close(4103);
  (await next()).socket.close(4103);
  const end = await session.ended;
  assert.deepEqual([end.type === "failed" && end.failure.reaction, attaches], ["replaced", 3]);
});

test("without resume, slow output stops the reading where it can, and is skipped with notice elsewhere", async (t) => {
  const frames = 100;
  for (const pauses of [true, false]) {
    const [reader, stuck] = [gate(), gate()];
    const count = { shown: 0, skipped: 0 };
    const slowDial: bothy.Dial = (url) => {
      const socket = dial(url);
      const pause = socket.pause?.bind(socket);
      socket.pause = pauses ? () => [pause?.(), stuck.open()] : undefined;
      socket.addEventListener("close", stuck.open);
      return socket;
    };
    const { session, first } = await opened(
      t,
      { resumes: false, dial: slowDial },
      {
        output: (data) => reader.opened.then(() => (count.shown += data.length)),
        skipped: (bytes) => (count.skipped += bytes),
      },
    );
    for (let i = 0; i < frames; i++) first.send({ type: "data", data: new Uint8Array(MAX_DATA) });
    first.send({ type: "exit", exitCode: 3 });
    await stuck.opened;
    reader.open();
    assert.deepEqual(await session.ended, { type: "exit", exitCode: 3 });
    assert.deepEqual([count.shown + count.skipped, count.skipped > 0], [frames * MAX_DATA, !pauses]);
  }
});

test("a socket that cannot stop reading is cut off at the bound, unless the terminal agrees to skip (DEV-45)", async (t) => {
  const [reader, stuck] = [gate(), gate()];
  let shown = 0;
  const browserDial: bothy.Dial = (url) => {
    const socket = dial(url);
    socket.pause = undefined;
    socket.addEventListener("close", stuck.open);
    return socket;
  };
  const output = (data: Uint8Array) => reader.opened.then(() => (shown += data.length));
  const { session, first } = await opened(t, { resumes: false, dial: browserDial }, { output });
  for (let i = 0; i < 150; i++) first.send({ type: "data", data: new Uint8Array(MAX_DATA) });
  first.send({ type: "exit", exitCode: 3 });
  await stuck.opened;
  reader.open();
  const end = await session.ended;
  assert.ok(end.type === "failed" && end.failure.cutOff);
  assert.ok(shown > 8 << 20 && shown < 150 * MAX_DATA, `${shown} bytes were shown`);
});

test("input past 16 MiB is refused whole, and writable waits for room", async (t) => {
  const { session, first } = await opened(t, { resumes: true });
  session.write(new Uint8Array((16 << 20) - 1));
  assert.throws(() => session.write("ab"), RangeError);
  const writable = session.writable(2);
  await once(first.socket, "message");
  first.send({ type: "ack", received: 1, room: 1 << 20 });
  await writable;
  assert.equal(session.write("ab"), true);
});

test("a terminal that throws ends the session with its error", async (t) => {
  const { session, first } = await opened(
    t,
    { resumes: true },
    { output: () => Promise.reject(new Error("no screen")) },
  );
  first.send({ type: "data", data: Uint8Array.of(1) });
  const end = await session.ended;
  assert.equal(end.type === "failed" && end.failure.message, "no screen");
  assert.equal(session.write("x"), false);
});
