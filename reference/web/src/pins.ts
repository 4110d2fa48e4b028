import { isKey } from "./encoding.ts";
import { fingerprint } from "./fingerprint.ts";
import { isInteger, isObject, isString, parseOrUndefined, withMembers } from "./json.ts";

/** A host's key as the device remembers it. Only `noise_public_key` is compared (DEV-23). */
export interface Pin {
  noise_public_key: string;
  /** In a pin that the library gives, it is computed if there is an `auth_public_key`, and else the server's word. */
  key_fingerprint: string;
  key_generation: number;
  auth_public_key?: string;
}

/** Where pins are kept across restarts (DEV-22). A store that throws fails the attempt. */
export interface PinStore {
  get(server: string, hostId: string): Pin | undefined;
  set(server: string, hostId: string, pin: Pin): void;
}

const VERSION = 1;

export function readPin(value: unknown): Pin {
  const shape = { noise_public_key: isKey, key_fingerprint: isString, key_generation: isInteger };
  return checked(withMembers(value, shape));
}

/** Puts the computed fingerprint in place of the server's word, where there is one (CHN-15). */
export function checked({ noise_public_key, key_fingerprint, key_generation, auth_public_key }: Pin): Pin {
  const pin = { noise_public_key, key_fingerprint, key_generation };
  const computed = fingerprint({ noise_public_key, auth_public_key });
  return computed ? { ...pin, key_fingerprint: computed, auth_public_key } : pin;
}

/** Pins in `localStorage`, or anything like it, with one item for each host. */
export function storagePins(storage: {
  getItem(name: string): string | null;
  setItem(name: string, text: string): void;
}): PinStore {
  const itemName = (server: string, hostId: string) => `bothy-pin ${server} ${hostId}`;
  return {
    get(server, hostId) {
      const text = storage.getItem(itemName(server, hostId));
      if (text === null) return undefined;
      // A damaged pin is not a missing one: that would accept any key.
      const stored = parseOrUndefined(text.trim());
      if (isObject(stored) && isInteger(stored.version) && stored.version > VERSION) {
        throw new Error(`the pin of host ${hostId} was stored by a newer version of this client`);
      }
      try {
        return readPin(withMembers(stored, { version: (version) => version === VERSION }));
      } catch (cause) {
        throw new Error(`the stored pin of host ${hostId} is damaged`, { cause });
      }
    },
    set(server, hostId, pin) {
      storage.setItem(itemName(server, hostId), JSON.stringify({ version: VERSION, ...pin }));
    },
  };
}

/** Pins that are forgotten when the program ends, for tests and throwaway servers. */
export function memoryPins(): PinStore {
  const items = new Map<string, string>();
  return storagePins({ getItem: (name) => items.get(name) ?? null, setItem: (name, text) => items.set(name, text) });
}
