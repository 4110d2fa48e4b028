import assert from "node:assert/strict";
import { test } from "node:test";
import { utf8 } from "../src/encoding.ts";
import type { HostFrame, Resumed } from "../src/frames.ts";
import { Ledger, ROOM } from "../src/ledger.ts";

const resumed = (members: Partial<Resumed> = {}): Resumed => {
  return { type: "resumed", turn: 1, output: 0, room: 1000, replay: false, input: 0, ...members };
};
const ack = (received: number, room = 1000): HostFrame => ({ type: "ack", received, room });
const data = (length: number): HostFrame => ({ type: "data", data: new Uint8Array(length) });

/** The bodies of the `data` frames that are due. */
function sent(ledger: Ledger, now: number): string[] {
  const bodies = [];
  for (let frame = ledger.next(now); frame; frame = ledger.next(now)) {
    if (frame.type === "data") bodies.push(new TextDecoder().decode(frame.data));
  }
  return bodies;
}

/** A device that has opened a session, and has sent this at time 0. */
function opened(input = "", first = resumed()): Ledger {
  const ledger = new Ledger(true);
  ledger.begin(true, 0);
  ledger.receive(first, 0);
  ledger.write(utf8(input), 0);
  sent(ledger, 0);
  return ledger;
}

function again(ledger: Ledger, now: number, answer?: Resumed) {
  ledger.lose(now);
  const resume = ledger.begin(!!answer, now);
  if (answer) ledger.receive(answer, now);
  return resume;
}

test("RES-16: input is held once it has waited for a link for more than 10 s", () => {
  for (const [wait, send, want] of [
    [10_000, undefined, ["cdef"]],
    [10_001, true, ["cdef"]],
    [10_001, false, []],
  ] as const) {
    const ledger = opened("abcd");
    ledger.lose(0);
    ledger.write(utf8("ef"), 9000);
    assert.equal(ledger.waiting(9000), 6);
    again(ledger, wait, resumed({ input: 2 }));
    assert.equal(ledger.held, send === undefined ? undefined : "waited");
    if (send !== undefined) {
      assert.deepEqual(sent(ledger, wait), []);
      ledger.release(send, wait);
    }
    assert.deepEqual(sent(ledger, wait), want);
  }
});

test("RES-16: waits for a link add up, and a wait for room does not count", () => {
  const ledger = opened("abc", resumed({ room: 0 }));
  for (let now = 5000; now <= 60_000; now += 5000) ledger.receive(ack(0, 0), now);
  again(ledger, 66_000, resumed({ room: 0 }));
  assert.equal(ledger.held, undefined);
  again(ledger, 72_000, resumed({ room: 0 }));
  assert.equal(ledger.held, "waited");
});

test("RES-16: a silent stream that speaks again holds what it has not carried", () => {
  const ledger = opened("ab");
  ledger.write(utf8("cd"), 5000);
  assert.deepEqual([ledger.link(5000), sent(ledger, 5000)], ["down", []]);
  ledger.receive(ack(2), 16_000);
  assert.deepEqual([ledger.link(16_000), ledger.held, ledger.waiting(16_000)], ["up", "waited", 2]);
});

test("RES-12, RES-17: in another turn nothing is sent again, and the rest is held", () => {
  const ledger = opened("rm -rf build/");
  ledger.lose(0);
  ledger.write(utf8("cache"), 0);
  again(ledger, 1, resumed({ turn: 3 }));
  assert.deepEqual([ledger.held, sent(ledger, 1)], ["in_doubt", []]);
  ledger.release(true, 2);
  assert.deepEqual(sent(ledger, 2), ["cache"]);
});

test("RES-17: input is in doubt if its channel or the next is without resume", () => {
  for (const [first, second] of [
    [false, false],
    [false, true],
    [true, false],
  ]) {
    for (const input of ["", "x"]) {
      const ledger = new Ledger(true);
      again(ledger, 0, first ? resumed() : undefined);
      ledger.write(utf8(input), 0);
      sent(ledger, 0);
      const resume = again(ledger, 1, second ? resumed({ turn: 2 }) : undefined);
      assert.equal(ledger.held, input ? "in_doubt" : undefined);
      if (resume) assert.deepEqual([resume.turn, resume.replay], [0, true]); // RES-7
    }
  }
});

test("RES-7: a replay gives a position only once it is whole", () => {
  const ledger = new Ledger(false);
  const replay = () => {
    const resume = again(ledger, 0, resumed({ turn: 2, output: 900, replay: true }));
    ledger.receive({ type: "replay_begin" }, 0);
    ledger.receive(data(50), 0);
    return [resume?.turn, resume?.output, resume?.replay];
  };
  assert.deepEqual(replay(), [0, 0, true]);
  assert.deepEqual(replay(), [2, 0, true]);
  ledger.receive({ type: "replay_end" }, 0);
  ledger.receive(data(7), 0);
  assert.deepEqual(replay(), [2, 907, false]);
});

test("RES-19: when silence means that the link is down", () => {
  const downAt = (ledger: Ledger) => {
    const at = ledger.wakeAt(0);
    assert.deepEqual([ledger.alive(at - 1), ledger.link(at)], [true, "down"]);
    return at;
  };
  assert.equal(downAt(opened()), 12_000);
  assert.equal(downAt(opened("x")), 4000);

  const slow = new Ledger(true);
  slow.begin(true, 0);
  assert.equal(downAt(slow), 4000);
  slow.receive(resumed(), 2001);
  slow.write(utf8("x"), 2001);
  sent(slow, 2001);
  assert.equal(downAt(slow), 14_001);
});

test("RES-22: no body has 12 bytes", () => {
  const ledger = opened();
  ledger.write(utf8("twelve bytes"), 0);
  assert.deepEqual(sent(ledger, 0), ["twelve", " bytes"]);
});

test("RES-3, RES-4, RES-13: what cannot be true is refused", () => {
  const acknowledged = () => {
    const ledger = opened("abcd");
    ledger.receive(ack(2), 0);
    return ledger;
  };
  for (const frame of [ack(5), ack(1, 2000), ack(3, 998), data(ROOM + 1)]) {
    assert.throws(() => acknowledged().receive(frame, 0), JSON.stringify(frame).slice(0, 60));
  }
  for (const frame of [ack(4), ack(3, 999), data(ROOM)]) acknowledged().receive(frame, 0);
  for (const members of [{ input: 1 }, { input: 5 }, { turn: 2, input: 2 }, { input: 2, output: 1 }]) {
    assert.throws(() => again(acknowledged(), 0, resumed(members)), JSON.stringify(members));
  }
  for (const members of [{ input: 2 }, { input: 4 }, { turn: 2 }]) again(acknowledged(), 0, resumed(members));

  const starting = new Ledger(true);
  starting.begin(true, 0);
  starting.receive(ack(0, 0), 0);
  assert.throws(() => starting.receive(ack(0, 1), 0));
});
