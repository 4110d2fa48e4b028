import { Initiator, prologue } from "./channel.ts";
import { fromBase64url, utf8 } from "./encoding.ts";
import { Failure, messageOf } from "./failure.ts";
import type { Grant } from "./grant.ts";
import { decodeHello, decodeMessage2, type HostInfo } from "./messages.ts";
import type { KeyPair } from "./noise.ts";
import { badMessage, type Stream, secured } from "./stream.ts";

/** A stream whose message 2 has verified. */
export interface Established {
  sessionId: string;
  host: HostInfo;
  inForce: string[];
  stream: Stream;
  channel: Initiator;
  /** The body of the `lock` frame, if that is in force. */
  opening?: Uint8Array;
}

interface Handshake<T> {
  grant: Grant;
  ephemeral: KeyPair;
  offer?: string[];
  timeoutMs: number;
  signal?: AbortSignal;
  /** The members of `identify`, given the nonce of `hello`. */
  identify(nonce: string): Promise<object>;
  /** Throws unless frames may follow this message 2. It returns the opening, if one is due. */
  answered(answer: ReturnType<typeof decodeMessage2>, handshakeHash: Uint8Array): Promise<Uint8Array> | undefined;
  /** Takes the stream over, before its next message is read. */
  established(parts: Established): T;
}

/** Takes a new stream from `hello` to message 2 (DEV-10, DEV-12). */
export function handshake<T>(stream: Stream, options: Handshake<T>): Promise<T> {
  const { grant, signal } = options;
  const hostKey = fromBase64url(grant.hostKey.noise_public_key);
  const channel = new Initiator(prologue(grant.sessionId, grant.hostId), hostKey, options.ephemeral);
  const abort = () => stream.end({ type: "detached" });
  const giveUp = () => stream.fail(new Failure("reattach", "the handshake was not answered in time"));
  const timer = setTimeout(giveUp, options.timeoutMs);
  signal?.addEventListener("abort", abort);

  return new Promise<T>((resolve, reject) => {
    const onMessage2 = (message: Uint8Array) => {
      const answer = secured(() => decodeMessage2(channel.readMessage2(message), options.offer));
      const finish = (opening?: Uint8Array) => {
        if (stream.open)
          resolve(options.established({ ...answer, sessionId: grant.sessionId, stream, channel, opening }));
      };
      stream.onBinary = undefined; // A host says nothing before `start`.
      const signing = options.answered(answer, channel.handshakeHash);
      if (signing) signing.then(finish).catch((error) => stream.fail(error));
      else finish();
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
