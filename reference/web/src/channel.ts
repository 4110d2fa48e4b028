import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { idBytes, toBase64url, utf8 } from "./encoding.ts";
import { type CipherState, EMPTY, type KeyPair, keyPair, SymmetricState } from "./noise.ts";

export const PROLOGUE_VERSION = "bothy-terminal/1";
const MAX_MESSAGE = 65535;

/** CHN-2 */
export const prologue = (sessionId: string, hostId: string): Uint8Array =>
  concatBytes(utf8(PROLOGUE_VERSION), idBytes(sessionId), idBytes(hostId));

/** The `client_ephemeral_key_hash` of a request (DEV-7). */
export const ephemeralKeyHash = (publicKey: Uint8Array): string => toBase64url(sha256(publicKey));

type Stage = "message 1" | "message 2" | "transport" | "failed";

/** CHN-9 */
function bounded(message: Uint8Array): Uint8Array {
  if (message.length > MAX_MESSAGE) throw new Error("a Noise message is longer than 65,535 bytes");
  return message;
}

/** One side of a Noise NK channel. A call that fails throws, and so does every call after it. */
abstract class Channel {
  protected readonly state: SymmetricState;
  #stage: Stage = "message 1";
  #ciphers?: { send: CipherState; receive: CipherState };

  constructor(prologue: Uint8Array, hostKey: Uint8Array) {
    this.state = new SymmetricState(prologue, hostKey);
  }

  get handshakeHash(): Uint8Array {
    return this.#transport(() => this.state.hash);
  }

  encrypt(plaintext: Uint8Array): Uint8Array {
    return this.#transport((send) => bounded(send.encrypt(plaintext)));
  }

  decrypt(message: Uint8Array): Uint8Array {
    return this.#transport((_, receive) => receive.decrypt(bounded(message)));
  }

  /** Moves both counters forward, which only test vectors ask for. */
  skipNonces(sendNonce: bigint, receiveNonce: bigint): void {
    this.#transport((send, receive) => {
      send.skipTo(sendNonce);
      receive.skipTo(receiveNonce);
    });
  }

  /** The channel counts as failed until the action has returned (CHN-11). */
  protected step<T>(from: Stage, to: Stage, action: () => T): T {
    const stage = this.#stage;
    this.#stage = "failed";
    if (stage !== from) throw new Error(stage === "failed" ? "the channel has failed" : `the channel is at ${stage}`);
    const result = action();
    this.#stage = to;
    return result;
  }

  protected begin(send: CipherState, receive: CipherState): void {
    this.#ciphers = { send, receive };
  }

  #transport<T>(action: (send: CipherState, receive: CipherState) => T): T {
    return this.step("transport", "transport", () => {
      if (!this.#ciphers) throw new Error("the handshake is not complete");
      return action(this.#ciphers.send, this.#ciphers.receive);
    });
  }
}

/** The device's side. */
export class Initiator extends Channel {
  readonly #hostKey: Uint8Array;
  readonly #ephemeral: KeyPair;

  constructor(prologue: Uint8Array, hostKey: Uint8Array, ephemeral: KeyPair) {
    super(prologue, hostKey);
    this.#hostKey = hostKey;
    this.#ephemeral = ephemeral;
  }

  writeMessage1(payload: Uint8Array): Uint8Array {
    return this.step("message 1", "message 2", () =>
      bounded(this.state.write(this.#ephemeral, this.#hostKey, payload)),
    );
  }

  readMessage2(message: Uint8Array): Uint8Array {
    return this.step("message 2", "transport", () => {
      const { payload } = this.state.read(this.#ephemeral, bounded(message));
      const { fromDevice, fromHost } = this.state.split();
      this.begin(fromDevice, fromHost);
      return payload;
    });
  }
}

/** The host's side, for tests and interoperability. It checks no token. */
export class Responder extends Channel {
  readonly #hostKey: KeyPair;
  readonly #ephemeral: KeyPair;
  #deviceKey: Uint8Array = EMPTY;

  constructor(prologue: Uint8Array, hostKey: KeyPair, ephemeral: KeyPair = keyPair()) {
    super(prologue, hostKey.publicKey);
    this.#hostKey = hostKey;
    this.#ephemeral = ephemeral;
  }

  readMessage1(message: Uint8Array): Uint8Array {
    return this.step("message 1", "message 2", () => {
      const { theirKey, payload } = this.state.read(this.#hostKey, bounded(message));
      this.#deviceKey = theirKey;
      return payload;
    });
  }

  writeMessage2(payload: Uint8Array): Uint8Array {
    return this.step("message 2", "transport", () => {
      const message = bounded(this.state.write(this.#ephemeral, this.#deviceKey, payload));
      const { fromDevice, fromHost } = this.state.split();
      this.begin(fromHost, fromDevice);
      return message;
    });
  }
}
