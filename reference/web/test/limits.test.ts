// The vectors test how a deadline is reckoned. These test how a session keeps it.
import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { GRANT, OPEN, scripted } from "./scripted.ts";

const limits = (idle_timeout_ms: number, latest_in_ms: number) => ({
  deadline: { latest_in_ms, latest_reason: "max_duration", limits: { idle_timeout_ms, output_counts: false } },
});

test("a session warns of its deadline, takes that back after input, and follows the server (LIM-9, LIM-10)", async (t) => {
  let answer: object = limits(400, 3_600_000);
  const { device } = await scripted(t, {
    http: ({ url }, response) => response.end(JSON.stringify(url?.endsWith("?with=limits") ? answer : GRANT)),
  });
  const events = new EventEmitter();
  const told = on(events, "deadline");
  const session = device.session({ ...OPEN, onDeadline: (deadline) => events.emit("deadline", deadline) });
  t.after(() => session.detach());
  const until = async (warn: boolean) => {
    while ((await told.next()).value[0].warn !== warn);
  };

  await until(true);
  assert.equal(session.deadline?.reason, "idle_timeout");
  for (const act of [() => session.write("x"), () => session.resize({ cols: 9, rows: 9 })]) {
    act();
    await until(false);
    await until(true);
  }

  for (answer of [limits(7_200_000, 3_600_000), { deadline: { latest_in_ms: "soon" } }]) {
    await session.refreshDeadline();
    assert.deepEqual([session.deadline?.reason, session.deadline?.warn], ["max_duration", false]);
  }
  answer = {};
  await session.refreshDeadline();
  assert.equal(session.deadline, undefined);
});

test("an open carries a name only if it was given one (LIM-11)", async (t) => {
  const names: unknown[] = [];
  const { device } = await scripted(t, {
    async http(request, response) {
      names.push(((await json(request)) as { name?: string }).name);
      response.end(JSON.stringify(GRANT));
    },
  });
  for (const name of ["build", undefined]) (await device.open({ ...OPEN, name })).detach();
  assert.deepEqual(names, ["build", undefined]);
});
