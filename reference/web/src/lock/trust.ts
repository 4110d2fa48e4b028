import { Failure } from "../failure.ts";
import { codeOf, codeOfKey, hashOf } from "./codes.ts";
import { readStatement } from "./statement.ts";

const MAX_KEYS = 16;

export interface HostEntry {
  name: string;
  host_id: string;
  noise_public_key: string;
  exp: number;
  exposed?: true;
}

/** `signer` is the code of a lock key. */
type Signed<Entry> = Entry & { signer: string };

export const expired = ({ exp }: { exp: number }, nowMs: number): boolean => nowMs >= exp * 1000;

export class LockRefusal extends Failure {}

const refusal = (why: string, reason: string) =>
  new LockRefusal("warn", `the lock refuses this host: ${why}`, { reason });

/** What a log comes to. It does no I/O, and is told the time. */
export class Trust {
  readonly statements: string[] = [];
  head?: string;
  readonly keys = new Set<string>();
  /** By device code, and by name. */
  readonly devices = new Map<string, Signed<{ exp: number }>>();
  readonly hosts = new Map<string, Signed<HostEntry>>();

  /** Reads a log that has been verified before. The last signature covers all of it, through `prev`. */
  static restore(statements: string[]): Trust {
    const trust = new Trust();
    for (const text of statements) trust.#apply(text, trust.seq === statements.length - 1);
    return trust;
  }

  get seq(): number {
    return this.statements.length;
  }

  holds(lockCode: string): boolean {
    return this.statements.some((text) => codeOf("log", text) === lockCode);
  }

  /** Applies the next statement, and says whether it has. One that is refused changes nothing (LCK-5). */
  apply(text: string): boolean {
    try {
      this.#apply(text, true);
      return true;
    } catch {
      return false;
    }
  }

  /** Returns the entry that lets the device send message 1, or throws (LCK-12). */
  vouch(hostId: string, key: string, name: string | undefined, nowMs: number): HostEntry {
    const entry = [...this.hosts.values()].find(({ host_id }) => host_id === hostId);
    if (!entry) throw refusal("no owner has signed it", "host_unsigned");
    if (entry.noise_public_key !== key) throw refusal("its key is not the one that an owner has signed", "host_key");
    if (entry.name !== (name ?? entry.name)) throw refusal("it is signed under another name", "host_name");
    if (expired(entry, nowMs)) throw refusal("its signature has expired", "host_expired");
    return entry;
  }

  /** Every check comes before the first change. */
  #apply(text: string, verify: boolean): void {
    const { key, seq, prev, ...act } = readStatement(text, verify);
    if (seq !== this.seq + 1 || prev !== this.head) throw new Error("it does not follow the head"); // LCK-3
    const signer = codeOfKey("key", key);
    if (this.seq ? !this.keys.has(signer) : act.add_key?.code !== signer) throw new Error("no lock key signed it"); // LCK-4

    if (act.add_key) this.#addKey(act.add_key.code);
    if (act.remove_key) this.#removeKey(act.remove_key);
    if (act.sign_device) this.devices.set(act.sign_device.code, { exp: act.sign_device.exp, signer });
    if (act.revoke_device) this.devices.delete(act.revoke_device);
    if (act.sign_host) this.#signHost({ ...act.sign_host, signer });
    if (act.revoke_host) this.hosts.delete(act.revoke_host);
    this.statements.push(text);
    this.head = hashOf(text);
  }

  #addKey(code: string): void {
    if (this.keys.size === MAX_KEYS && !this.keys.has(code)) throw new Error("too many lock keys");
    this.keys.add(code);
  }

  #removeKey(code: string): void {
    if (this.keys.size === 1 && this.keys.has(code)) throw new Error("no lock key would be left");
    this.keys.delete(code);
    for (const entries of [this.devices, this.hosts]) {
      for (const [name, { signer }] of entries) if (signer === code) entries.delete(name);
    }
  }

  #signHost(entry: Signed<HostEntry>): void {
    for (const other of this.hosts.values()) {
      const shares = other.host_id === entry.host_id || other.noise_public_key === entry.noise_public_key;
      if (shares && other.name !== entry.name) throw new Error("another host has that ID or key");
    }
    this.hosts.set(entry.name, entry);
  }
}

/** Throws unless the device may send frames after this message 2 (LCK-13). */
export function checkLocked(entry: HostEntry, answer: { inForce: string[]; allowsConsole: boolean }): void {
  if (entry.exposed) return;
  if (!answer.inForce.includes("lock")) throw refusal("it is not locked, or the server hides that", "host_exposed");
  if (answer.allowsConsole) throw refusal("it allows the console, and no owner has accepted that", "host_exposed");
}
