import { Api } from "./api.ts";
import type { Attachment, Terminal } from "./attachment.ts";
import { ephemeralKeyHash } from "./channel.ts";
import { checkId } from "./encoding.ts";
import { Failure, type Reaction } from "./failure.ts";
import { foresee, type Wish } from "./foresee.ts";
import { checkSize } from "./frames.ts";
import { type Grant, readGrant } from "./grant.ts";
import { handshake } from "./handshake.ts";
import type { Login } from "./login.ts";
import { type KeyPair, keyPair } from "./noise.ts";
import type { Pin, PinStore } from "./pins.ts";
import { type Dial, Stream } from "./stream.ts";

export interface DeviceOptions {
  /** Such as `https://terminal.example`. */
  server: string;
  deviceId: string;
  login: Login;
  pins: PinStore;
  /** Node 20 has no WebSocket of its own: pass `dial` from node.ts. */
  dial?: Dial;
  /** Bounds each request, and the handshake. The default is a minute. */
  timeoutMs?: number;
}

interface Attempt {
  hostId: string;
  terminal: Terminal;
  /** Shows a hard warning with both fingerprints, and says whether the person agrees. The default is no. */
  acceptNewKey?(pinned: Pin, offered: Pin): boolean | Promise<boolean>;
  /** The key from `GET /hosts/{id}`. If it is not the pinned one, the warning comes before a step-up is spent. */
  expectedKey?: Pin;
  /** Gives up the attempt. It has no effect on an attachment that was made. */
  signal?: AbortSignal;
}

export type OpenOptions = Attempt & { profile: string; workdirIndex?: number };
export type AttachOptions = Attempt & { sessionId: string };
type Target = Attempt & Wish & { sessionId?: string; path: string; body?: object };

/** A person's device. `open` and `attach` make one attempt, and reject with a Failure that says what is due. */
export class Device {
  readonly api: Api;
  readonly #options: Required<DeviceOptions>;
  /** What the last stream's close code asks of the next attempt. */
  #due?: Reaction;

  constructor({ dial = (url) => new WebSocket(url), timeoutMs = 60_000, ...options }: DeviceOptions) {
    checkId(options.deviceId);
    this.#options = { ...options, dial, timeoutMs };
    this.api = new Api(options.server, options.login, timeoutMs);
  }

  async open({ profile, workdirIndex, ...attempt }: OpenOptions): Promise<Attachment> {
    const path = `/hosts/${checkId(attempt.hostId)}/terminal/sessions`;
    const body = { profile, workdir_index: workdirIndex };
    return this.#connect({ ...attempt, sessionId: undefined, profile, workdirIndex, path, body });
  }

  async attach(attempt: AttachOptions): Promise<Attachment> {
    return this.#connect({ ...attempt, path: `/terminal/sessions/${checkId(attempt.sessionId)}/attach` });
  }

  /** Ends a session to which this device need not be attached. */
  async closeSession(sessionId: string, reason: string): Promise<void> {
    await this.api.call("POST", `/terminal/sessions/${checkId(sessionId)}/close`, { body: { reason } });
  }

  async #connect(target: Target): Promise<Attachment> {
    const pinned = this.#options.pins.get(this.api.server, checkId(target.hostId));
    if (this.#due === "refresh") await this.api.renew();
    if (this.#due === "step_up") {
      await foresee(this.api, target);
      await this.api.stepUp(target.signal);
    }
    this.#due = undefined;

    let offered = target.expectedKey;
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
    const body = {
      ...target.body,
      ...checkSize(target.terminal.size()),
      client_ephemeral_key_hash: ephemeralKeyHash(ephemeral.publicKey),
      pin_changed: pinChanged,
    };
    const beforeStepUp = () => foresee(this.api, target);
    const answer = await this.api.call("POST", target.path, { body, signal: target.signal, beforeStepUp });
    return { grant: readGrant(answer, target), ephemeral };
  }

  async #drop(target: Target, grant: Grant): Promise<void> {
    // If this fails, the server ends the session at its opening deadline. The warning matters more.
    if (!target.sessionId) await this.closeSession(grant.sessionId, "the host's key has changed").catch(() => {});
  }

  #dial(target: Target, { grant, ephemeral }: { grant: Grant; ephemeral: KeyPair }, pin: boolean) {
    const { deviceId, login, pins, dial, timeoutMs } = this.#options;
    const { terminal, signal } = target;
    const url = this.api.server + grant.streamPath;
    signal?.throwIfAborted();
    const stream = new Stream(dial(url.replace(/^http/, "ws")));
    stream.ended.then((end) => end.type === "failed" && this.#failed(end.failure, grant));
    return handshake(stream, {
      ...{ grant, ephemeral, terminal, signal, timeoutMs },
      identify: async (nonce) => ({
        device_id: deviceId,
        ...(await login.identify(url.replace(/^http:/, "https:"), nonce)), // DEV-10
      }),
      verified: () => pin && pins.set(this.api.server, grant.hostId, grant.hostKey), // DEV-22
    });
  }

  #failed(failure: Failure, grant: Grant): void {
    failure.sessionId = grant.sessionId;
    this.#due = failure.reaction;
    if (failure.reaction === "logout") this.#options.login.erase();
  }
}

const sameKey = (a: Pin, b: Pin) => a.noise_public_key === b.noise_public_key;
