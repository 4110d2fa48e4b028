// CHN-1, CHN-8: whole runs that others have written, replayed in both roles.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hexToBytes as bytes, bytesToHex as hex } from "@noble/hashes/utils.js";
import { Initiator, prologue, Responder } from "../src/channel.ts";
import { decodeFrame, encodeFrame } from "../src/frames.ts";
import { keyPair, NOISE_PROTOCOL } from "../src/noise.ts";
import { recording, type Scenario } from "./recording.ts";
import { fromRoot, readJson, skip } from "./support.ts";

type Message = { payload: string; ciphertext: string };

/** Each side reads the recorded bytes, never the other side's, so the two roles are checked apart. */
function replay(device: Initiator, host: Responder, messages: Message[], fromDevice: (index: number) => boolean) {
  assert.ok(messages.length > 2, "there are no transport messages");
  for (const [i, { payload, ciphertext }] of messages.entries()) {
    const [plain, sealed] = [bytes(payload), bytes(ciphertext)];
    const [sender, receiver] = fromDevice(i) ? [device, host] : [host, device];
    const written = i === 0 ? device.writeMessage1(plain) : i === 1 ? host.writeMessage2(plain) : sender.encrypt(plain);
    const read = i === 0 ? host.readMessage1(sealed) : i === 1 ? device.readMessage2(sealed) : receiver.decrypt(sealed);
    assert.deepEqual({ i, payload: hex(read), ciphertext: hex(written) }, { i, payload, ciphertext });
  }
  assert.deepEqual(device.handshakeHash, host.handshakeHash);
  return hex(device.handshakeHash);
}

const key = (secret: string) => keyPair(bytes(secret));

function replayScenario(s: Scenario) {
  const bound = prologue(s.session_id, s.host_id);
  const device = new Initiator(bound, bytes(s.responder_static_public), key(s.initiator_ephemeral_private));
  const host = new Responder(bound, key(s.responder_static_private), key(s.responder_ephemeral_private));
  const messages = [
    { payload: s.message1_payload, ciphertext: s.message1 },
    { payload: s.message2_payload, ciphertext: s.message2 },
    ...s.transport.map(({ frame, message }) => ({ payload: frame, ciphertext: message })),
  ];
  assert.equal(
    replay(device, host, messages, (i) => s.transport[i - 2]?.from === "device"),
    s.handshake_hash,
  );
  for (const { from, frame } of s.transport) {
    if (from === "host") assert.equal(hex(encodeFrame(decodeFrame(bytes(frame)))), frame);
  }
}

test("typescript.json is what this client records (make web-recording)", () => {
  assert.equal(readFileSync(fromRoot("vectors/recordings/typescript.json"), "utf8"), recording());
});

for (const name of readdirSync(fromRoot("vectors/recordings")).filter((name) => name.endsWith(".json"))) {
  test(`the recording ${name}`, async (t) => {
    const scenarios: Scenario[] = readJson(fromRoot("vectors/recordings", name)).scenarios;
    assert.ok(scenarios.length > 0);
    for (const scenario of scenarios) await t.test(scenario.name, () => replayScenario(scenario));
  });
}

for (const name of ["cacophony.json", "noise-c.json"]) {
  test(`the public Noise vectors of ${name}`, (t) => {
    const folder = process.env.NOISE_VECTORS;
    if (!folder) return skip(t, "NOISE_VECTORS is not set; see `make noise-vectors`");
    const vectors = readJson(join(folder, name)).vectors.filter(
      (v: Record<string, string>) => (v.protocol_name ?? v.name) === NOISE_PROTOCOL,
    );
    assert.ok(vectors.length > 0, `no vector is for ${NOISE_PROTOCOL}`);
    for (const v of vectors) {
      const device = new Initiator(bytes(v.init_prologue), bytes(v.init_remote_static), key(v.init_ephemeral));
      const host = new Responder(bytes(v.resp_prologue), key(v.resp_static), key(v.resp_ephemeral));
      const hash = replay(device, host, v.messages, (i) => i % 2 === 0);
      if (v.handshake_hash) assert.equal(hash, v.handshake_hash);
    }
  });
}
