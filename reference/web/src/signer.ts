import { ed25519 } from "@noble/curves/ed25519.js";
import { toBase64url, utf8 } from "./encoding.ts";

/** A DPoP key or a step-up key. Implement it to keep the private half in a keystore. */
export interface Signer {
  alg: "EdDSA" | "ES256";
  /** The public key. */
  jwk: { kty: string; crv: string; x: string; y?: string };
  /** For ES256 the signature is r ‖ s, not DER. */
  sign(message: Uint8Array<ArrayBuffer>): Promise<Uint8Array>;
}

/** An Ed25519 key, random unless its 32-byte seed is given. */
export function ed25519Signer(seed: Uint8Array = ed25519.utils.randomSecretKey()): Signer {
  return {
    alg: "EdDSA",
    jwk: { kty: "OKP", crv: "Ed25519", x: toBase64url(ed25519.getPublicKey(seed)) },
    sign: async (message) => ed25519.sign(message, seed),
  };
}

/** `CryptoKey`, which Node's types do not have under that name. */
type Key = Parameters<typeof crypto.subtle.sign>[1];

/** A P-256 key in WebCrypto. Without `pair` it is new, and its private half cannot be exported. */
export async function p256Signer(pair?: { publicKey: Key; privateKey: Key }): Promise<Signer> {
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const { publicKey, privateKey } = pair ?? (await crypto.subtle.generateKey(algorithm, false, ["sign"]));
  const { crv, x, y } = await crypto.subtle.exportKey("jwk", publicKey);
  if (crv !== "P-256" || !x) throw new TypeError("not a P-256 key");
  return {
    alg: "ES256",
    jwk: { kty: "EC", crv, x, y },
    sign: async (message) => new Uint8Array(await crypto.subtle.sign(algorithm, privateKey, message)),
  };
}

/** A compact JWS, issued now. */
export const signJws = (key: Signer, header: object, claims: object): Promise<string> =>
  compactJws(key, header, { ...claims, iat: Math.floor(Date.now() / 1000) });

export async function compactJws(key: Signer, header: object, claims: object): Promise<string> {
  const parts = [{ ...header, alg: key.alg }, claims];
  const input = parts.map((part) => toBase64url(utf8(JSON.stringify(part)))).join(".");
  return `${input}.${toBase64url(await key.sign(utf8(input)))}`;
}
