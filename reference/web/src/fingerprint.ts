import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { fromBase64url, isKey, utf8 } from "./encoding.ts";

const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/** SHA-256 in Crockford's base32 (CHN-13). */
export function digest32(...parts: Uint8Array[]): string {
  const bits = Array.from(sha256(concatBytes(...parts)), (byte) => byte.toString(2).padStart(8, "0")).join("");
  return `${bits}0000`.replace(/.{5}/g, (five) => ALPHABET.charAt(Number.parseInt(five, 2)));
}

export const inGroups = (text: string): string => text.replace(/.{4}(?=.)/g, "$&-");

/**
 * Computes the fingerprint of a host, a session grant or a pin (CHN-15). Without both keys there is none, and
 * `key_fingerprint` is only the server's word: say so, and accept no key because of it.
 */
export function fingerprint(host: { noise_public_key?: unknown; auth_public_key?: unknown }): string | undefined {
  const keys = [host.noise_public_key, host.auth_public_key];
  return keys.every(isKey) ? inGroups(digest32(utf8("bothy-host-fp/1"), ...keys.map(fromBase64url))) : undefined;
}
