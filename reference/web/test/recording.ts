import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex as hex } from "@noble/hashes/utils.js";
import { Initiator, prologue, Responder } from "../src/channel.ts";
import { utf8 } from "../src/encoding.ts";
import { type DeviceFrame, encodeFrame, type HostFrame } from "../src/frames.ts";
import { keyPair, NOISE_PROTOCOL } from "../src/noise.ts";

type Step = ["device", DeviceFrame] | ["host", HostFrame];

const data = (text: string) => ({ type: "data", data: utf8(text) }) as const;

const SCENARIOS: Record<string, Step[]> = {
  "open and exit": [
    ["device", { type: "start", cols: 80, rows: 24 }],
    ["host", data("$ ")],
    ["device", data("echo 🏔; kill -9 $$\r")],
    ["host", data("🏔\r\n")],
    ["host", { type: "exit", exitCode: 137 }],
  ],
  "attach, replay and close": [
    ["device", { type: "start", cols: 65535, rows: 1 }],
    ["host", { type: "replay_begin" }],
    ["host", data("\x1b[1mearlier\x1b[m\r\n")],
    ["device", { type: "resize", cols: 258, rows: 772 }],
    ["host", { type: "replay_end" }],
    ["device", { type: "close" }],
  ],
  "every byte, and a negative exit code": [
    ["device", { type: "start", cols: 1, rows: 65535 }],
    ["device", { type: "data", data: Uint8Array.from({ length: 256 }, (_, i) => i) }],
    ["host", { type: "data", data: Uint8Array.from({ length: 256 }, (_, i) => 255 - i) }],
    ["host", { type: "exit", exitCode: -(2 ** 31) }],
  ],
};

function record([name, steps]: [string, Step[]], index: number) {
  const key = (use: string) => keyPair(sha256(utf8(`typescript recording: ${name}: ${use}`)));
  const [hostKey, deviceEphemeral, hostEphemeral] = [key("static"), key("device"), key("host")];
  const session_id = `019b7ca9-2001-7f5e-9c3d-75c21b70000${index}`;
  const host_id = "019b7ca9-2000-7f5e-9c3d-75c21b7000ff";
  const device = new Initiator(prologue(session_id, host_id), hostKey.publicKey, deviceEphemeral);
  const host = new Responder(prologue(session_id, host_id), hostKey, hostEphemeral);

  const message1 = device.writeMessage1(utf8("not.a.token"));
  const message1_payload = hex(host.readMessage1(message1));
  const message2 = host.writeMessage2(utf8(JSON.stringify({ v: 1, host_version: "1.0.0", profile: "shell" })));
  const message2_payload = hex(device.readMessage2(message2));
  return {
    name,
    session_id,
    host_id,
    responder_static_private: hex(hostKey.secretKey),
    responder_static_public: hex(hostKey.publicKey),
    initiator_ephemeral_private: hex(deviceEphemeral.secretKey),
    initiator_ephemeral_public: hex(deviceEphemeral.publicKey),
    responder_ephemeral_private: hex(hostEphemeral.secretKey),
    responder_ephemeral_public: hex(hostEphemeral.publicKey),
    message1_payload,
    message1: hex(message1),
    message2_payload,
    message2: hex(message2),
    handshake_hash: hex(device.handshakeHash),
    transport: steps.map(([from, content]) => {
      const frame = encodeFrame(content);
      return { from, frame: hex(frame), message: hex({ device, host }[from].encrypt(frame)) };
    }),
  };
}

export type Scenario = ReturnType<typeof record>;

/** The text of vectors/recordings/typescript.json, the same on every run. */
export function recording(): string {
  const scenarios = Object.entries(SCENARIOS).map(record);
  return `${JSON.stringify({ format: 1, protocol: NOISE_PROTOCOL, generator: "typescript", scenarios }, null, 2)}\n`;
}
