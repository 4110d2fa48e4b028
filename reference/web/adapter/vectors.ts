// The offline level of the adapter: one function for each kind of vector (vectors/README.md).
import { hexToBytes as bytes, bytesToHex as hex } from "@noble/hashes/utils.js";
import { ephemeralKeyHash, Initiator, prologue, Responder } from "../src/channel.ts";
import { reckon } from "../src/deadline.ts";
import { RecordReader } from "../src/exec.ts";
import { decodeFrame, encodeFrame, FrameReader } from "../src/frames.ts";
import { codeOf, readCode } from "../src/lock/codes.ts";
import { checkLocked, Trust } from "../src/lock/trust.ts";
import { decodeHello, decodeMessage2 } from "../src/messages.ts";
import { keyPair } from "../src/noise.ts";

// biome-ignore lint/suspicious/noExplicitAny: the runner's requests are taken on trust
type Input = any;

/** A refusal is a result, not an error. */
function or<T, R>(refusal: R, call: () => T): T | R {
  try {
    return call();
  } catch {
    return refusal;
  }
}

const hexOrRefused = (call: () => Uint8Array) => or("refused", () => hex(call()));
const verdict = (call: () => object) => or({ ok: false }, () => ({ ok: true, ...call() }));

function transport(channel: Initiator | Responder, steps: Input[]) {
  return {
    handshake_hash: hexOrRefused(() => channel.handshakeHash),
    steps: steps.map((step) => {
      if (step.op === "send") return hexOrRefused(() => channel.encrypt(bytes(step.bytes)));
      if (step.op === "receive") return hexOrRefused(() => channel.decrypt(bytes(step.bytes)));
      channel.skipNonces(BigInt(step.send), BigInt(step.receive));
      return "ok";
    }),
  };
}

const inForce = (v: Input): string[] => v.in_force?.split(",") ?? [];

const decode = (v: Input) =>
  verdict(() => {
    const frame = decodeFrame(bytes(v.frame), inForce(v).includes("resume"));
    if (frame.type === "data") return { type: "data", data: hex(frame.data) };
    return frame.type === "exit" ? { type: "exit", exit_code: frame.exitCode } : frame;
  });

function order(v: Input) {
  const reader = new FrameReader(inForce(v));
  const refused = v.frames.findIndex((frame: string) => !or(false, () => reader.read(bytes(frame))));
  return { accepted: refused < 0 ? v.frames.length : refused };
}

/** The library cannot decode a device's frame. So this reads its fields, and has the library encode them again. */
function encodeAgain(v: Input) {
  const field = (from: number, to: number) => Number.parseInt(v.frame.slice(2 * from, 2 * to), 16);
  const frames: Record<string, Input> = {
    "08": { type: "resume", turn: field(1, 5), output: field(5, 13), room: field(13, 17), replay: field(17, 18) === 1 },
    "0a": { type: "ack", received: field(1, 9), room: field(9, 13) },
    "0b": { type: "detach" },
    "0c": { type: "terminal", data: v.frame.slice(2) },
    "0d": { type: "command", data: v.frame.slice(2) },
    "0e": { type: "eof" },
    "0f": { type: "signal", signal: field(1, 2), count: field(2, 6) },
    "10": { type: "shut", stream: field(1, 2) },
    "11": { type: "lock", data: v.frame.slice(2) },
  };
  const frame = frames[v.frame.slice(0, 2)];
  return { ok: hex(encodeFrame({ ...frame, data: bytes(frame.data ?? "") })) === v.frame, ...frame };
}

const extensionFrame = (v: Input) => (v.from === "host" ? decode(v) : encodeAgain(v));

function trustOf(v: Input): Trust {
  const trust = new Trust();
  for (const statement of v.statements) trust.apply(statement);
  return trust;
}

export const vectorKinds: Record<string, (input: Input) => object> = {
  prologue: (v) => ({ prologue: hex(prologue(v.session_id, v.host_id)) }),

  cek(v) {
    const { publicKey } = keyPair(bytes(v.ephemeral_private));
    return { ephemeral_public: hex(publicKey), cek: ephemeralKeyHash(publicKey) };
  },

  initiator(v) {
    const ephemeral = keyPair(bytes(v.ephemeral_private));
    const channel = new Initiator(prologue(v.session_id, v.host_id), bytes(v.responder_static_public), ephemeral);
    const message1 = hexOrRefused(() => channel.writeMessage1(bytes(v.message1_payload)));
    const message2_payload = hexOrRefused(() => channel.readMessage2(bytes(v.message2)));
    return { message1, message2_payload, ...transport(channel, v.steps) };
  },

  responder(v) {
    const ephemeral = keyPair(bytes(v.ephemeral_private));
    const channel = new Responder(prologue(v.session_id, v.host_id), keyPair(bytes(v.static_private)), ephemeral);
    const message1_payload = hexOrRefused(() => channel.readMessage1(bytes(v.message1)));
    const message2 = hexOrRefused(() => channel.writeMessage2(bytes(v.message2_payload)));
    return { message1_payload, message2, ...transport(channel, v.steps) };
  },

  message2_payload: (v) =>
    verdict(() => {
      const { hostVersion, profile } = decodeMessage2(bytes(v.payload)).host;
      return { host_version: hostVersion, profile };
    }),

  frame_encode: (v) => ({ frame: hex(encodeFrame({ ...v, data: bytes(v.data ?? "") })) }),

  frame_decode: decode,
  frame_order: order,
  message: (v) => verdict(() => ({ ...decodeHello(v.text), op: "hello" })),

  answer: (v) => verdict(() => ({ in_force: decodeMessage2(bytes(v.payload), v.offered.split(",")).inForce.sort() })),
  extension_frame: extensionFrame,
  extension_order: order,

  deadline(v) {
    const since = { answer: v.since_answer_ms, input: v.since_input_ms, output: v.since_output_ms };
    const { inMs, reason, warnInMs } = reckon(v, since);
    return { in_ms: inMs, reason, warn: warnInMs <= 0 };
  },

  exec_frame: extensionFrame,
  exec_order: order,
  exec_output: (v) =>
    verdict(() => {
      const [records, output] = [new RecordReader(), { stdout: "", stderr: "" }];
      for (const body of v.bodies)
        for (const { stream, data } of records.read(bytes(body))) output[stream] += hex(data);
      records.end();
      return output;
    }),

  lock_frame: extensionFrame,
  lock_code: (v) => ({ code: codeOf(v.kind, v.subject) }),

  lock_typed_code(v) {
    const code = readCode(v.kind, v.typed);
    return { ok: !!code, code };
  },

  lock_log(v) {
    const { seq, head, keys, devices, hosts } = trustOf(v);
    return { seq, head, keys: [...keys].sort(), devices: [...devices.keys()].sort(), hosts: [...hosts.keys()].sort() };
  },

  lock_host(v) {
    const entry = or(undefined, () => trustOf(v).vouch(v.host_id, v.noise_public_key, v.name, v.now_ms));
    if (!entry) return { outcome: "no_message1" };
    return {
      outcome: or("no_frame", () => checkLocked(entry, decodeMessage2(bytes(v.payload), ["lock"])) ?? "accepted"),
    };
  },
};
