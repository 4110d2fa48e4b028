import { Attachment, type Terminal } from "./attachment.ts";
import { Initiator, prologue } from "./channel.ts";
import { fromBase64url, utf8 } from "./encoding.ts";
import { Failure, messageOf } from "./failure.ts";
import type { Grant } from "./grant.ts";
import { decodeHello, decodeHostInfo } from "./messages.ts";
import type { KeyPair } from "./noise.ts";
import { badMessage, type Stream, secured } from "./stream.ts";

interface Handshake {
  grant: Grant;
  ephemeral: KeyPair;
  terminal: Terminal;
  timeoutMs: number;
  signal?: AbortSignal;
  /** The members of `identify`, given the nonce of `hello`. */
  identify(nonce: string): Promise<object>;
  /** Message 2 has verified, and `start` is about to leave. */
  verified(): void;
}

/** Takes a new stream from `hello` to `start` (DEV-10, DEV-12, DEV-13). */
export function handshake(stream: Stream, options: Handshake): Promise<Attachment> {
  const { grant, signal } = options;
  const hostKey = fromBase64url(grant.hostKey.noise_public_key);
  const channel = new Initiator(prologue(grant.sessionId, grant.hostId), hostKey, options.ephemeral);
  const abort = () => stream.end({ type: "detached" });
  const giveUp = () => stream.fail(new Failure("reattach", "the handshake was not answered in time"));
  const timer = setTimeout(giveUp, options.timeoutMs);
  signal?.addEventListener("abort", abort);

  return new Promise<Attachment>((resolve, reject) => {
    const onMessage2 = (message: Uint8Array) => {
      const host = secured(() => decodeHostInfo(channel.readMessage2(message)));
      options.verified();
      resolve(new Attachment(grant.sessionId, host, stream, channel, options.terminal));
    };
    const answer = async (nonce: string) => {
      stream.send(JSON.stringify({ op: "identify", d: { protocol_version: 1, ...(await options.identify(nonce)) } }));
      stream.send(secured(() => channel.writeMessage1(utf8(grant.token)))); // CHN-3
      stream.onBinary = onMessage2;
    };
    stream.onText = (text) => {
      stream.onText = undefined;
      answer(helloNonce(text)).catch((error) => stream.fail(error));
    };
    stream.ended.then((end) => reject(end.type === "failed" ? end.failure : signal?.reason));
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  });
}

function helloNonce(text: string): string {
  try {
    const hello = decodeHello(text);
    if (!hello.protocol_versions.includes(1)) throw new Error("it does not offer version 1"); // DEV-11
    return hello.dpop_nonce;
  } catch (error) {
    throw badMessage(messageOf(error));
  }
}
