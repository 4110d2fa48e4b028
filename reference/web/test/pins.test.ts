// DEV-22: the stored form of pins.
import assert from "node:assert/strict";
import { test } from "node:test";
import { storagePins } from "../src/index.ts";
import fixture from "./fixtures/pins-v1.json" with { type: "json" };
import { HOST } from "./scripted.ts";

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
