// DEV-22: the stored form of pins.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fingerprint, memoryPins, type Pin, storagePins } from "../src/index.ts";
import fixture from "./fixtures/pins-v1.json" with { type: "json" };
import { GRANT, HOST, OPEN, scripted } from "./scripted.ts";

const SERVER = "https://terminal.example";
const PIN = {
  noise_public_key: "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8",
  key_fingerprint: "F0CC-6QS6",
  key_generation: 3,
};

const store = (items: Record<string, string>) =>
  storagePins({
    getItem: (name) => items[name] ?? null,
    setItem: (name, text) => Object.assign(items, { [name]: text }),
  });

test("pins of version 1 are read and written, for each server apart", () => {
  assert.deepEqual(store(fixture).get(SERVER, HOST), PIN);
  assert.equal(store(fixture).get("https://other.example", HOST), undefined);
  const items = {};
  store(items).set(SERVER, HOST, PIN);
  assert.deepEqual(items, fixture);
});

test("a damaged or newer pin is an error, not a host that was never seen", () => {
  const read = (text: string) => () => store({ [`bothy-pin ${SERVER} ${HOST}`]: text }).get(SERVER, HOST);
  assert.throws(read(JSON.stringify({ ...PIN, version: 2 })), /newer version/);
  for (const text of [
    "",
    "{",
    "null",
    JSON.stringify(PIN),
    JSON.stringify({ ...PIN, version: 1, noise_public_key: "AA" }),
  ]) {
    assert.throws(read(text), /damaged/, text);
  }
});

test("a warning shows computed fingerprints, whatever the server says (CHN-15)", async (t) => {
  const auth_public_key = "ICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj8";
  const ofSpec = "F0CC-6QS6-RF5D-3BSH-CAZQ-PXMR-J8RA-AHK5-1HF0-9S02-1GW6-BW3J-HK90";
  assert.equal(fingerprint({ ...PIN, auth_public_key }), ofSpec);
  assert.equal(fingerprint(PIN), undefined);

  const lie = { ...GRANT, auth_public_key, key_fingerprint: ofSpec };
  const pins = memoryPins();
  const { device } = await scripted(t, { http: (_, response) => response.end(JSON.stringify(lie)), device: { pins } });
  pins.set(device.api.server, HOST, { ...PIN, auth_public_key });
  for (const expectedKey of [undefined, lie]) {
    let shown: string[] = [];
    const acceptNewKey = (...both: Pin[]) => {
      shown = both.map((pin) => pin.key_fingerprint);
      return false;
    };
    await assert.rejects(device.open({ ...OPEN, expectedKey, acceptNewKey }), { reaction: "warn" });
    assert.deepEqual(shown, [ofSpec, fingerprint(lie)]);
    assert.notEqual(shown[1], ofSpec);
  }
});
