// What the conformance suite cannot bring about: a store that fails or is changed, and requests that overlap.
import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { ed25519Signer } from "../src/index.ts";
import { codeOf } from "../src/lock/codes.ts";
import { scripted } from "./scripted.ts";
import { fromRoot, readJson } from "./support.ts";

/** A key, a device, a host, and the host's revocation. */
const LOG: string[] = readJson(fromRoot("vectors/extensions/lock_log.json")).vectors.find(
  ({ id }: { id: string }) => id === "lock_log/revoke-host",
).input.statements;

/** A device that has joined before the revocation. `state.length` is how much of the log the server shows. */
async function joined(t: TestContext) {
  const state = { length: 3, full: false, text: undefined as string | undefined };
  const save = (text: string) => {
    if (state.full) throw new Error("the disk is full");
    state.text = text;
  };
  const { device } = await scripted(t, {
    device: { lock: { key: ed25519Signer(), load: () => state.text, save } },
    http({ url }, response) {
      const statements = LOG.slice(Number(url?.split("after=")[1]), state.length);
      response.end(JSON.stringify({ statements, seq: state.length }));
    },
  });
  const { lock } = device;
  assert.ok(lock);
  await lock.join(codeOf("log", LOG[0] ?? ""));
  return { lock, state, hosts: () => lock.status()?.hosts.map(({ name }) => name) };
}

test("trust that could not be stored is not acted on (LCK-7)", async (t) => {
  const { lock, state, hosts } = await joined(t);
  Object.assign(state, { length: 4, full: true });
  await assert.rejects(lock.update(), /disk is full/);
  assert.deepEqual(hosts(), ["workshop"]);
  state.full = false;
  await Promise.all([lock.update(), lock.update()]);
  assert.deepEqual([hosts(), JSON.parse(state.text ?? "").statements], [[], LOG]);
});

test("a changed or newer store is an error (LCK-7)", async (t) => {
  const { lock, state } = await joined(t);
  const stored = JSON.parse(state.text ?? "");
  const [first, second, third] = stored.statements;
  const resigned = (text: string) => text.slice(0, -86) + first.slice(-86);
  for (const statements of [[], [first, third], [first, resigned(second), third], [first, second, resigned(third)]]) {
    state.text = JSON.stringify({ ...stored, statements });
    assert.throws(() => lock.status(), /damaged/);
  }
  state.text = JSON.stringify({ ...stored, version: 2 });
  assert.throws(() => lock.status(), /newer version/);
});
