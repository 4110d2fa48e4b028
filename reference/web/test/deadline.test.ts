// Mocked timers need a process of their own. They cannot clear the real ones that fetch has set for an earlier test,
// and such a timer throws when it fires.
import assert from "node:assert/strict";
import { test } from "node:test";
import { OPEN, SESSION, scripted } from "./scripted.ts";

test("the wait for hello is bounded, and the failure names the session", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { device } = await scripted(t, { stream: () => t.mock.timers.tick(60_000) });
  await assert.rejects(device.open(OPEN), { reaction: "reattach", message: /handshake/, sessionId: SESSION });
});
