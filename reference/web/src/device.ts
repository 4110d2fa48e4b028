import { Api } from "./api.ts";
import { Attachment, type Terminal } from "./attachment.ts";
import { ephemeralKeyHash } from "./channel.ts";
import type { Means } from "./dialer.ts";
import { checkId } from "./encoding.ts";
import { checkCommandRuns, EXEC_REFUSED } from "./exec.ts";
import { Failure, type Reaction } from "./failure.ts";
import { foresee, type Wish } from "./foresee.ts";
import { checkSize, type Size } from "./frames.ts";
import { type Grant, readGrant } from "./grant.ts";
import { type Established, handshake } from "./handshake.ts";
import { type Intent, intentOf, Lock, type LockOptions } from "./lock/lock.ts";
import { checkLocked, type HostEntry, LockRefusal } from "./lock/trust.ts";
import type { Login } from "./login.ts";
import { type KeyPair, keyPair } from "./noise.ts";
import { checked, type Pin, type PinStore } from "./pins.ts";
import { type ExecOptions, Process } from "./process.ts";
import { Session, type SessionOptions } from "./session.ts";
import { type Dial, Stream } from "./stream.ts";

export interface DeviceOptions {
  /** Such as `https://terminal.example`. */
  server: string;
  deviceId: string;
  login: Login;
  pins: PinStore;
  /** Lets a native device join a lock. Once it has, it talks only to hosts that an owner has signed. */
  lock?: LockOptions;
  /** Node 20 has no WebSocket of its own: pass `dial` from `bothy-terminal/node`. */
  dial?: Dial;
  /** Bounds each request, and the handshake. The default is 40 s (DEV-35). */
  timeoutMs?: number;
}

export interface Attempt {
  hostId: string;
  /** The name by which the person has asked for the host. A device that has joined a lock holds the host to it (LCK-12). */
  hostName?: string;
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
  /** The profile's kind, if it was chosen by that. A locked host holds the profile to it (LCK-10). */
  kind?: string;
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
  intent: Intent;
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

type Granted = { grant: Grant; ephemeral: KeyPair };

const LOCK_REFUSES = "the lock refuses this host";

/** A person's device. `open` and `attach` make one attempt, and reject with a Failure that says what is due. */
export class Device {
  readonly api: Api;
  /** It is there if the options have `lock`. */
  readonly lock?: Pick<Lock, "join" | "status" | "update">;
  readonly #lock?: Lock;
  readonly #options: Required<Omit<DeviceOptions, "lock">>;
  /** What the last stream's close code asks of the next attempt. */
  #due?: Reaction;

  constructor({ dial = (url) => new WebSocket(url), timeoutMs = 40_000, lock, ...options }: DeviceOptions) {
    checkId(options.deviceId);
    this.#options = { ...options, dial, timeoutMs };
    this.api = new Api(options.server, options.login, timeoutMs);
    this.lock = this.#lock = lock && new Lock(this.api, lock);
  }

  async open(options: OpenOptions): Promise<Attachment> {
    const { profile, workdirIndex, name } = options;
    return this.#connect({ ...plain(options), profile, workdirIndex, name, intent: intentOf(options) });
  }

  async attach(attempt: AttachOptions): Promise<Attachment> {
    const { sessionId, hostName } = attempt;
    return this.#connect({ ...plain(attempt), sessionId: checkId(sessionId), intent: { hostName } });
  }

  /** Opens or attaches, and stays attached across broken connections. Failures come through `ended`. */
  session(options: SessionOptions): Session {
    return new Session(options, this.#means);
  }

  /** Runs a command without a PTY, and stays attached until it ends. Failures come through `ended`. */
  exec(options: ExecOptions): Process {
    return new Process(options, this.#means);
  }

  /** Ends a session to which this device need not be attached. */
  async closeSession(sessionId: string, reason: string): Promise<void> {
    await this.api.call("POST", `/terminal/sessions/${checkId(sessionId)}/close`, { body: { reason } });
  }

  get #means(): Means {
    return { api: this.api, connect: (target) => this.#connect(target), renews: !!this.#options.login.renew };
  }

  async #connect<T>(target: Target<T>): Promise<T> {
    const lock = this.#lock?.joined ? this.#lock : undefined;
    const pinned = this.#options.pins.get(this.api.server, checkId(target.hostId));
    if (this.#due === "refresh") await this.api.renew();
    if (this.#due === "step_up") {
      await foresee(this.api, target);
      await this.api.stepUp(target.signal, target.timeoutMs);
    }
    this.#due = undefined;
    if (lock) return this.#connectLocked({ ...target, offer: [...(target.offer ?? []), "lock"] }, lock, pinned);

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

  /** The log decides in place of the pin (LCK-11, LCK-12). */
  async #connectLocked<T>(target: Target<T>, lock: Lock, pinned?: Pin): Promise<T> {
    const granted = await this.#requestGrant(target);
    const { grant } = granted;
    target.granted?.(grant.sessionId); // A link that breaks while the log is read is then no reason to open again.
    const entry = await lock.vouch(grant, target.intent, target).catch(async (error) => {
      if (error instanceof Failure) error.sessionId = grant.sessionId;
      if (error instanceof LockRefusal) await this.#drop(target, grant, LOCK_REFUSES);
      throw error;
    });
    target.intent.hostName = entry.name;
    return this.#dial(target, granted, !pinned || !sameKey(pinned, grant.hostKey), entry);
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

  async #drop(target: Target, grant: Grant, reason = "the host's key has changed"): Promise<void> {
    // If this fails, the server ends the session at its opening deadline. The warning matters more.
    if (!target.sessionId) await this.closeSession(grant.sessionId, reason).catch(() => {});
  }

  #dial<T>(target: Target<T>, { grant, ephemeral }: Granted, pin: boolean, entry?: HostEntry) {
    const { deviceId, login, pins, dial, timeoutMs } = this.#options;
    const { offer, signal } = target;
    const url = this.api.server + grant.streamPath;
    if (!entry) target.granted?.(grant.sessionId);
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
      answered: (answer, handshakeHash) => {
        if (pin) pins.set(this.api.server, grant.hostId, grant.hostKey); // DEV-22
        if (entry) checkLocked(entry, answer);
        checkCommandRuns(offer ?? [], answer.inForce);
        return answer.inForce.includes("lock") ? this.#lock?.opening(handshakeHash, target.intent) : undefined;
      },
      established: target.established,
    }).catch(async (error) => {
      if (error instanceof LockRefusal) await this.#drop(target, grant, LOCK_REFUSES);
      else if (error?.reason === EXEC_REFUSED) await this.closeSession(grant.sessionId, error.message).catch(() => {});
      throw error;
    });
  }

  #failed(failure: Failure, grant: Grant): void {
    failure.sessionId = grant.sessionId;
    this.#due = failure.reaction;
    if (failure.reaction === "logout") this.#options.login.erase();
  }
}

/** An attempt that offers no extension but the lock, and gives an Attachment. */
const plain = ({ hostId, terminal, acceptNewKey, expectedKey, signal }: Attempt) => ({
  ...{ hostId, acceptNewKey, expectedKey, signal },
  size: () => terminal.size(),
  established: (parts: Established) => new Attachment(parts, terminal),
});

const sameKey = (a: Pin, b: Pin) => a.noise_public_key === b.noise_public_key;
