import { randomBytes } from "@noble/hashes/utils.js";
import type { Api, CallOptions } from "../api.ts";
import { toBase64url, utf8 } from "../encoding.ts";
import { Failure } from "../failure.ts";
import type { Grant } from "../grant.ts";
import { isInteger, isObject, isString, parseOrUndefined } from "../json.ts";
import { compactJws, type Signer } from "../signer.ts";
import { codeOfKey, readCode } from "./codes.ts";
import { expired, type HostEntry, Trust } from "./trust.ts";

const VERSION = 1;
const MAX_PAGE = 100;

export interface LockOptions {
  /** The device key. Make it for this lock alone, and keep it. It signs each opening, so it should not prompt. */
  key: Signer;
  /** Gives what `save` has stored, or nothing if the device has not joined. If it cannot read that, it must throw. */
  load(): string | null | undefined;
  /** Stores the text whole, across restarts and logins (LCK-7). Only the person may have it removed. */
  save(text: string): void;
}

export interface LockStatus {
  /** What the person gives to an owner. */
  deviceCode: string;
  /** Whether an owner has signed this device. A locked host refuses it otherwise. */
  device: "signed" | "expired" | "unsigned";
  /** Show these names, not the server's. */
  hosts: { name: string; hostId: string; expired: boolean }[];
}

/** What the person has asked for. It lasts for a session, across its channels (LCK-10, LCK-12). */
export interface Intent {
  hostName?: string;
  nonce?: string;
  start?: { prf: string; kind?: string; wdi?: number };
}

export function intentOf(wish: { hostName?: string; profile?: string; kind?: string; workdirIndex?: number }): Intent {
  const { hostName, profile: prf, kind, workdirIndex: wdi } = wish;
  return prf === undefined
    ? { hostName }
    : { hostName, nonce: toBase64url(randomBytes(32)), start: { prf, kind, wdi } };
}

type Bounds = Pick<CallOptions, "signal" | "timeoutMs">;

const isStrings = (list: unknown): list is string[] => Array.isArray(list) && list.every(isString);

/** A device's part of the lock. The store is read at each use, so that devices which share one never go back. */
export class Lock {
  readonly #api: Api;
  readonly #options: LockOptions;
  #last?: { text: string; code: string; trust: Trust };

  constructor(api: Api, options: LockOptions) {
    this.#api = api;
    this.#options = options;
  }

  /**
   * Joins the lock with a lock code that the person has typed, and returns the device code. The code must never come from
   * the server. That of another log replaces the one that is held (LCK-6).
   */
  async join(typed: string, signal?: AbortSignal): Promise<string> {
    const code = readCode("log", typed);
    if (!code) throw new Failure("report", "that is not a lock code: look for a slip in it");
    const trust = new Trust();
    const held = () => this.#load()?.trust.holds(code);
    for (let more = !held(); more; ) {
      const page = await this.#page(trust.seq, { signal });
      more = page.statements.every((text) => trust.apply(text)) && page.more;
    }
    if (!held()) {
      if (!trust.holds(code)) throw new Failure("warn", "the server's log has no statement with that lock code");
      this.#save(code, trust);
    }
    return codeOfKey("device", this.#options.key.jwk);
  }

  get joined(): boolean {
    return !!this.#load();
  }

  /** As of the statements that the device has. It is undefined until the device has joined. */
  status(): LockStatus | undefined {
    const trust = this.#load()?.trust;
    if (!trust) return undefined;
    const [deviceCode, now] = [codeOfKey("device", this.#options.key.jwk), Date.now()];
    const own = trust.devices.get(deviceCode);
    return {
      deviceCode,
      device: own ? (expired(own, now) ? "expired" : "signed") : "unsigned",
      hosts: [...trust.hosts.values()].map((h) => ({ name: h.name, hostId: h.host_id, expired: expired(h, now) })),
    };
  }

  /** Fetches and applies the further statements. An attempt does so by itself when that is due. */
  async update({ signal, timeoutMs }: Bounds = {}): Promise<void> {
    for (let more = true; more; ) {
      const after = this.#joined().trust.seq;
      const page = await this.#page(after, { signal, timeoutMs });
      const { code, trust } = this.#joined();
      const before = trust.seq; // Another attempt may have got further meanwhile.
      more = page.statements.slice(Math.max(0, before - after)).every((text) => trust.apply(text)) && page.more;
      if (trust.seq > before) this.#save(code, trust);
    }
  }

  /** Returns the entry of the grant's host, or throws (LCK-11, LCK-12). */
  async vouch(grant: Grant, intent: Intent, bounds: Bounds): Promise<HostEntry> {
    const look = () =>
      this.#joined().trust.vouch(grant.hostId, grant.hostKey.noise_public_key, intent.hostName, Date.now());
    try {
      if (grant.lockSeq <= this.#joined().trust.seq) return look();
    } catch {
      // An owner may have signed it since.
    }
    await this.update(bounds).catch((error) => {
      // A server that has no log to give must not hide the refusal.
      if (error instanceof Failure && error.reaction === "report") look();
      throw error;
    });
    return look();
  }

  /** The body of a `lock` frame. */
  async opening(handshakeHash: Uint8Array, { nonce, start }: Intent): Promise<Uint8Array> {
    const [{ key }, { seq, head }] = [this.#options, this.#joined().trust];
    const claims = { key: key.jwk, hsh: toBase64url(handshakeHash), seq, head, nonce, start };
    return utf8(await compactJws(key, { typ: "lock-opening+jwt" }, claims));
  }

  async #page(after: number, bounds: Bounds) {
    const { statements, seq } = await this.#api.call("GET", `/lock/statements?after=${after}`, bounds);
    if (!isStrings(statements) || statements.length > MAX_PAGE || !isInteger(seq)) {
      throw new Failure("report", "the server's page of the lock's log is not valid");
    }
    return { statements, more: statements.length > 0 && after + statements.length < seq };
  }

  #joined() {
    const stored = this.#load();
    if (!stored) throw new Failure("report", "this device has not joined a lock");
    return stored;
  }

  #load() {
    const text = this.#options.load();
    if (text === null || text === undefined) return undefined;
    if (text !== this.#last?.text) this.#last = { text, ...restore(text) };
    return this.#last;
  }

  #save(code: string, trust: Trust): void {
    const text = JSON.stringify({ version: VERSION, code, statements: trust.statements });
    this.#last = undefined; // Trust that could not be stored is not acted on (LCK-7).
    this.#options.save(text);
    this.#last = { text, code, trust };
  }
}

/** A damaged lock is not a missing one: that would trust the server again (LCK-7). */
function restore(text: string): { code: string; trust: Trust } {
  const stored = parseOrUndefined(text.trim());
  const { version, code, statements } = isObject(stored) ? stored : ({} as Record<string, unknown>);
  if (isInteger(version) && version > VERSION) throw new Error("the lock was stored by a newer version of this client");
  try {
    if (version !== VERSION || !isString(code) || !isStrings(statements)) throw new Error("a member is missing");
    const trust = Trust.restore(statements);
    if (!trust.holds(code)) throw new Error("the log lacks its code");
    return { code, trust };
  } catch (cause) {
    throw new Error("the stored lock is damaged", { cause });
  }
}
