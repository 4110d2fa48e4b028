import { Api } from "./api.ts";
import { Attachment, type Terminal } from "./attachment.ts";
import { ephemeralKeyHash } from "./channel.ts";
import { checkId } from "./encoding.ts";
import { Failure, type Reaction } from "./failure.ts";
import { foresee, type Wish } from "./foresee.ts";
import { checkSize, type Size } from "./frames.ts";
import { type Grant, readGrant } from "./grant.ts";
import { type Established, handshake } from "./handshake.ts";
import type { Login } from "./login.ts";
import { type KeyPair, keyPair } from "./noise.ts";
import { checked, type Pin, type PinStore } from "./pins.ts";
import { Session, type SessionOptions } from "./session.ts";
import { type Dial, Stream } from "./stream.ts";

export interface DeviceOptions {
  /** Such as `https://terminal.example`. */
  server: string;
  deviceId: string;
  login: Login;
  pins: PinStore;
  /** Node 20 has no WebSocket of its own: pass `dial` from `bothy-terminal/node`. */
  dial?: Dial;
  /** Bounds each request, and the handshake. The default is 40 s (DEV-35). */
  timeoutMs?: number;
}

export interface Attempt {
  hostId: string;
  terminal: Terminal;
  /** Shows a hard warning with both fingerprints, and says whether the person agrees. The default is no. */
  acceptNewKey?(pinned: Pin, offered: Pin): boolean | Promise<boolean>;
  /** The key from `GET /hosts/{id}`. If it is not the pinned one, the warning comes before a step-up is spent. */
  expectedKey?: Pin;
  /** Gives up the attempt. It has no effect on an attachment that was made. */
  signal?: AbortSignal;
}

export interface Opening {
  profile: string;
  workdirIndex?: number;
  /** The session's name, which the server can read. A server without the extension `limits` refuses it (LIM-11). */
  name?: string;
}

export type OpenOptions = Attempt & Opening;
export type AttachOptions = Attempt & { sessionId: string };

/** One attempt. With a `sessionId` it attaches, and without one it opens. */
export interface Target<T = unknown> extends Omit<Attempt, "terminal">, Wish {
  sessionId?: string;
  name?: string;
  size(): Size;
  /** The names of extensions (EXT-2). */
  offer?: string[];
  /** Bounds the dial and the handshake together. */
  handshakeMs?(): number;
  /** A request for a grant is about to leave. */
  asking?(): void;
  beforeStepUp?(): Promise<void>;
  /** The grant's stream is about to be dialled. */
  granted?(sessionId: string): void;
  established(parts: Established): T;
}

/** A person's device. `open` and `attach` make one attempt, and reject with a Failure that says what is due. */
export class Device {
  readonly api: Api;
  readonly #options: Required<DeviceOptions>;
  /** What the last stream's close code asks of the next attempt. */
  #due?: Reaction;

  constructor({ dial = (url) => new WebSocket(url), timeoutMs = 40_000, ...options }: DeviceOptions) {
    checkId(options.deviceId);
    this.#options = { ...options, dial, timeoutMs };
    this.api = new Api(options.server, options.login, timeoutMs);
  }

  async open({ profile, workdirIndex, name, ...attempt }: OpenOptions): Promise<Attachment> {
    return this.#connect({ ...plain(attempt), sessionId: undefined, profile, workdirIndex, name });
  }

  async attach(attempt: AttachOptions): Promise<Attachment> {
    return this.#connect({ ...plain(attempt), sessionId: checkId(attempt.sessionId) });
  }

  /** Opens or attaches, and stays attached across broken connections. Failures come through `ended`. */
  session(options: SessionOptions): Session {
    const { api } = this;
    return new Session(options, {
      api,
      connect: (target) => this.#connect(target),
      renews: !!this.#options.login.renew,
    });
  }

  /** Ends a session to which this device need not be attached. */
  async closeSession(sessionId: string, reason: string): Promise<void> {
    await this.api.call("POST", `/terminal/sessions/${checkId(sessionId)}/close`, { body: { reason } });
  }

  async #connect<T>(target: Target<T>): Promise<T> {
    const pinned = this.#options.pins.get(this.api.server, checkId(target.hostId));
    if (this.#due === "refresh") await this.api.renew();
    if (this.#due === "step_up") {
      await foresee(this.api, target);
      await this.api.stepUp(target.signal, target.timeoutMs);
    }
    this.#due = undefined;

    let offered = target.expectedKey && checked(target.expectedKey);
    if (!pinned || !offered || sameKey(pinned, offered)) {
      const first = await this.#requestGrant(target);
      offered = first.grant.hostKey;
      if (!pinned || sameKey(pinned, offered)) return this.#dial(target, first, !pinned);
      // DEV-23, DEV-24: this grant was asked for without pin_changed, so it is dropped either way.
      await this.#drop(target, first.grant);
    }
    if (!(await target.acceptNewKey?.(pinned, offered))) throw new Failure("warn", "the host's key has changed");
    const second = await this.#requestGrant(target, true);
    if (sameKey(offered, second.grant.hostKey)) return this.#dial(target, second, true);
    await this.#drop(target, second.grant);
    throw new Failure("warn", "the host's key has changed again");
  }

  async #requestGrant(target: Target, pinChanged?: true) {
    const ephemeral = keyPair(); // DEV-6
    const { hostId, sessionId, signal, timeoutMs } = target;
    const path = sessionId ? `/terminal/sessions/${sessionId}/attach` : `/hosts/${hostId}/terminal/sessions`;
    const body = {
      ...(!sessionId && { profile: target.profile, workdir_index: target.workdirIndex, name: target.name }),
      ...checkSize(target.size()),
      client_ephemeral_key_hash: ephemeralKeyHash(ephemeral.publicKey),
      pin_changed: pinChanged,
    };
    target.asking?.();
    const answer = await this.api.call("POST", path, {
      ...{ body, signal, timeoutMs },
      headers: target.offer && { "Bothy-Extensions": target.offer.join(",") },
      beforeStepUp: async () => {
        await target.beforeStepUp?.();
        await foresee(this.api, target);
      },
      afterStepUp: target.asking,
    });
    return { grant: readGrant(answer, target), ephemeral };
  }

  async #drop(target: Target, grant: Grant): Promise<void> {
    // If this fails, the server ends the session at its opening deadline. The warning matters more.
    if (!target.sessionId) await this.closeSession(grant.sessionId, "the host's key has changed").catch(() => {});
  }

  #dial<T>(target: Target<T>, { grant, ephemeral }: { grant: Grant; ephemeral: KeyPair }, pin: boolean) {
    const { deviceId, login, pins, dial, timeoutMs } = this.#options;
    const { offer, signal } = target;
    const url = this.api.server + grant.streamPath;
    target.granted?.(grant.sessionId);
    signal?.throwIfAborted();
    const stream = new Stream(dial(url.replace(/^http/, "ws")));
    stream.ended.then((end) => end.type === "failed" && this.#failed(end.failure, grant));
    return handshake(stream, {
      ...{ grant, ephemeral, offer, signal },
      timeoutMs: target.handshakeMs?.() ?? timeoutMs,
      identify: async (nonce) => ({
        device_id: deviceId,
        ...(await login.identify(url.replace(/^http:/, "https:"), nonce)), // DEV-10
      }),
      established: (parts) => {
        if (pin) pins.set(this.api.server, grant.hostId, grant.hostKey); // DEV-22
        return target.established(parts);
      },
    });
  }

  #failed(failure: Failure, grant: Grant): void {
    failure.sessionId = grant.sessionId;
    this.#due = failure.reaction;
    if (failure.reaction === "logout") this.#options.login.erase();
  }
}

/** An attempt that offers no extension, and gives an Attachment. */
const plain = ({ hostId, terminal, acceptNewKey, expectedKey, signal }: Attempt): Target<Attachment> => ({
  ...{ hostId, acceptNewKey, expectedKey, signal },
  size: () => terminal.size(),
  established: ({ sessionId, host, stream, channel }) => new Attachment(sessionId, host, stream, channel, terminal),
});

const sameKey = (a: Pin, b: Pin) => a.noise_public_key === b.noise_public_key;
