// The ledger against a host that is written here from the specification, over a link that stalls and breaks.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { DeviceFrame, HostFrame } from "../src/frames.ts";
import { Ledger, ROOM } from "../src/ledger.ts";

const HOST_ROOM = 3000;

/** Bytes that depend on their position, so that a lost or repeated one shows. */
function numbered(from: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  for (let i = 0; i < length; i++) bytes[i] = Math.imul(from + i, 0x9e3779b1) >>> 24;
  return bytes;
}

class Host {
  printed = 0;
  input = 0;
  unread = 0;
  #channel?: { outputAt: number; sent: number; sendLimit: number; received: number; limit: number };

  cut(): void {
    this.#channel = undefined;
  }

  receive(frame: DeviceFrame): HostFrame[] {
    const channel = this.#channel;
    if (frame.type === "resume") {
      assert.deepEqual([frame.turn, frame.replay, frame.output <= this.printed], [1, false, true]);
      const room = HOST_ROOM - this.unread;
      this.#channel = { outputAt: frame.output, sent: 0, sendLimit: frame.room, received: 0, limit: room };
      return [{ type: "resumed", turn: 1, output: frame.output, room, replay: false, input: this.input }];
    }
    assert.ok(channel);
    if (frame.type === "data") {
      const { length } = frame.data;
      assert.deepEqual(frame.data, numbered(this.input, length), "RES-12");
      this.input += length;
      this.unread += length;
      channel.received += length;
      assert.ok(channel.received <= channel.limit && length !== 12, "RES-3, RES-22");
    } else if (frame.type === "ack") {
      assert.ok(frame.received <= channel.sent && frame.received + frame.room >= channel.sendLimit, "RES-4");
      channel.sendLimit = frame.received + frame.room;
    }
    return [];
  }

  speak(most: number): HostFrame[] {
    const channel = this.#channel;
    if (!channel) return [];
    const room = HOST_ROOM - this.unread;
    channel.limit = channel.received + room;
    const frames: HostFrame[] = [{ type: "ack", received: channel.received, room }];
    const from = channel.outputAt + channel.sent;
    const length = Math.min(most, this.printed - from, channel.sendLimit - channel.sent);
    channel.sent += length;
    return length ? [...frames, { type: "data", data: numbered(from, length) }] : frames;
  }
}

function play(seed: number) {
  let state = seed;
  const below = (n: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * n);
  };
  const [ledger, host] = [new Ledger(true), new Host()];
  const count = { cuts: 0, holds: 0, silences: 0, full: 0 };
  let [now, typed, shown, untaken] = [0, 0, 0, 0];
  let link: { up: DeviceFrame[]; down: HostFrame[] } | undefined;

  const connect = () => {
    if (link) return;
    host.cut();
    link = { up: [ledger.begin(true, now) as DeviceFrame], down: [] };
  };
  const send = () => {
    const quiet = !!ledger.held || ledger.link(now) !== "up";
    for (let frame = ledger.next(now); frame; frame = ledger.next(now)) {
      assert.ok(link && !(quiet && frame.type === "data"), "RES-16, RES-19");
      link.up.push(frame);
    }
    assert.ok(ledger.wakeAt(now) > now, "the timer would spin");
  };
  const toHost = () => {
    for (const frame of link?.up.splice(0, 1 + below(4)) ?? []) link?.down.push(...host.receive(frame));
  };
  const toDevice = () => {
    for (const frame of link?.down.splice(0, 1 + below(6)) ?? []) {
      if (ledger.link(now) === "down" && frame.type !== "resumed") count.silences++;
      ledger.receive(frame, now);
      if (frame.type !== "data") continue;
      assert.deepEqual(frame.data, numbered(shown, frame.data.length), "RES-7");
      shown += frame.data.length;
      untaken += frame.data.length;
      assert.ok(untaken <= ROOM, "RES-6");
      if (untaken === ROOM) count.full++;
    }
  };
  const speak = () => link?.down.push(...host.speak(1 + below(60_000)));
  const take = () => {
    const length = below(untaken + 1);
    untaken -= length;
    ledger.taken(length);
  };
  const read = () => {
    host.unread = below(host.unread);
  };
  const agree = () => {
    if (ledger.held) count.holds++;
    assert.notEqual(ledger.held, "in_doubt");
    ledger.release(true, now);
  };
  const type = () => {
    const length = 1 + below(below(8) ? 20 : 5000);
    ledger.write(numbered(typed, length), now);
    typed += length;
  };
  const print = () => {
    host.printed += below(below(4) ? 100 : 200_000);
  };
  const cut = () => {
    if (!link || below(3)) return;
    // The host may still get the beginning of what was on its way.
    for (const frame of link.up.slice(0, below(link.up.length + 1))) host.receive(frame);
    link = undefined;
    ledger.lose(now);
    count.cuts++;
  };
  const stall = () => {
    if (!below(4)) now += below(15_000);
  };

  const progress = [connect, toHost, toDevice, speak, toHost, toDevice, take, read, agree];
  const run = (actions: (() => unknown)[]) => {
    actions[below(actions.length)]?.();
    now += below(60);
    send();
  };
  for (let step = 0; step < 600; step++) run([...progress, type, print, cut, stall]);
  for (let step = 0; ledger.kept || shown < host.printed; step++) {
    assert.ok(step < 20_000, "the streams are stuck");
    run(progress);
  }
  assert.deepEqual([host.input, shown], [typed, host.printed]);
  return count;
}

test("each byte passes exactly once, across random cuts and stalls", (t) => {
  const total = { cuts: 0, holds: 0, silences: 0, full: 0 };
  for (let seed = 1; seed <= 100; seed++) {
    try {
      for (const [name, n] of Object.entries(play(seed))) total[name as keyof typeof total] += n;
    } catch (cause) {
      throw new Error(`seed ${seed} fails`, { cause });
    }
  }
  t.diagnostic(JSON.stringify(total));
  assert.ok(Math.min(...Object.values(total)) > 20, "the seeds no longer reach every situation");
});
