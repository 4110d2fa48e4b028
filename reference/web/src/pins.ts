import { isInteger, isObject, isString, parseOrUndefined, withMembers } from "./json.ts";

/** A host's key as the device remembers it. Only `noise_public_key` is compared (DEV-23). */
export interface Pin {
  noise_public_key: string;
  key_fingerprint: string;
  key_generation: number;
}

/** Where pins are kept across restarts (DEV-22). A store that throws fails the attempt. */
export interface PinStore {
  get(server: string, hostId: string): Pin | undefined;
  set(server: string, hostId: string, pin: Pin): void;
}

const VERSION = 1;

// 32 bytes in base64url: the last character has two unused bits.
const isKey = (key: unknown): key is string => isString(key) && /^[\w-]{42}[AEIMQUYcgkosw048]$/.test(key);

export function readPin(value: unknown): Pin {
  const shape = { noise_public_key: isKey, key_fingerprint: isString, key_generation: isInteger };
  const { noise_public_key, key_fingerprint, key_generation } = withMembers(value, shape);
  return { noise_public_key, key_fingerprint, key_generation };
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
