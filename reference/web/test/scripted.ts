import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import { type WebSocket, WebSocketServer } from "ws";
import { PROLOGUE_VERSION, prologue, Responder } from "../src/channel.ts";
import { utf8 } from "../src/encoding.ts";
import { encodeFrame } from "../src/frames.ts";
import * as bothy from "../src/index.ts";
import { dial } from "../src/node.ts";
import { keyPair, NOISE_PROTOCOL } from "../src/noise.ts";

export const HOST = "019b7ca9-8c88-7b90-a2d7-c84f1e6035b9";
export const SESSION = "019b7ca9-8c88-7e55-b3a4-71c09d8e2f16";
const DEVICE = "019b7ca9-8c88-7a31-9f0e-5d2c41b7e6a0";
const hostKey = keyPair();

export const GRANT = {
  session: { id: SESSION, host_id: HOST },
  session_token: "a.b.c",
  stream_path: `/api/v1/terminal/sessions/${SESSION}/stream`,
  noise_public_key: bothy.toBase64url(hostKey.publicKey),
  key_fingerprint: "F0CC",
  key_generation: 1,
  noise_protocol: NOISE_PROTOCOL,
  prologue_version: PROLOGUE_VERSION,
};

export const terminal = { size: () => ({ cols: 80, rows: 24 }), output() {} };
export const OPEN = { hostId: HOST, profile: "shell", terminal };

/** Answers each frame with output. */
export const friendlyHost = (socket: WebSocket) =>
  handshaking(socket, undefined, (data, reply) => reply(encodeFrame({ type: "data", data })));

/** Plays server and host up to message 2, which answers with these extensions. */
export function handshaking(
  socket: WebSocket,
  extensions: string | undefined,
  onFrame: (frame: Uint8Array, reply: (frame: Uint8Array) => void) => void,
): void {
  const channel = new Responder(prologue(SESSION, HOST), hostKey);
  const d = { protocol_versions: [1], dpop_nonce: "n", server_time: "2026-01-02T03:04:05Z" };
  let count = 0;
  socket.send(JSON.stringify({ op: "hello", d }));
  socket.on("message", (message: Buffer) => {
    if (++count === 2) {
      channel.readMessage1(message);
      socket.send(
        channel.writeMessage2(utf8(JSON.stringify({ v: 1, host_version: "1.0.0", profile: "shell", extensions }))),
      );
    } else if (count > 2) {
      onFrame(channel.decrypt(message), (frame) => socket.send(channel.encrypt(frame)));
    }
  });
}

interface Script {
  http?(request: IncomingMessage, response: ServerResponse): void;
  stream?(socket: WebSocket): void;
  device?: Partial<bothy.DeviceOptions>;
  login?: Partial<bothy.NativeOptions>;
}

/** A device, and a server for it below the path /term. `seen` lists what was requested and dialled. */
export async function scripted(t: TestContext, script: Script = {}) {
  const { http = (_, response) => response.end(JSON.stringify(GRANT)), stream = friendlyHost } = script;
  const seen: string[] = [];
  const server = createServer(http).listen(0, "127.0.0.1");
  for (const event of ["request", "upgrade"]) server.prependListener(event, ({ url }) => seen.push(url));
  const sockets = new WebSocketServer({ server }).on("connection", stream);
  t.after(() => {
    for (const socket of sockets.clients) socket.terminate();
    server.close().closeAllConnections();
  });
  await once(server, "listening");

  const keys = { dpopKey: bothy.ed25519Signer(), stepUpKey: bothy.ed25519Signer() };
  const device = new bothy.Device({
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}/term/`,
    deviceId: DEVICE,
    login: bothy.nativeLogin({ accessToken: "first", loginId: DEVICE, ...keys, ...script.login }),
    pins: bothy.memoryPins(),
    dial,
    ...script.device,
  });
  return { device, seen };
}
