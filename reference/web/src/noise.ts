import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { utf8, view } from "./encoding.ts";

export const NOISE_PROTOCOL = "Noise_NK_25519_ChaChaPoly_SHA256";
export const EMPTY = new Uint8Array();

const LAST_NONCE = 2n ** 64n - 1n;

export interface KeyPair {
  secretKey: Uint8Array;
  publicKey: Uint8Array;
}

/** An X25519 key pair, random unless the private key is given. */
export function keyPair(secretKey: Uint8Array = x25519.utils.randomSecretKey()): KeyPair {
  return { secretKey, publicKey: x25519.getPublicKey(secretKey) };
}

/** Noise's CipherState: a key and the counter of one direction. */
export class CipherState {
  readonly #key: Uint8Array;
  #nonce = 0n;

  constructor(key: Uint8Array) {
    this.#key = key;
  }

  encrypt(plaintext: Uint8Array, ad?: Uint8Array): Uint8Array {
    return this.#next(ad).encrypt(plaintext);
  }

  decrypt(ciphertext: Uint8Array, ad?: Uint8Array): Uint8Array {
    return this.#next(ad).decrypt(ciphertext);
  }

  skipTo(nonce: bigint): void {
    if (nonce < this.#nonce) throw new RangeError("a nonce cannot move back");
    this.#nonce = nonce;
  }

  #next(ad?: Uint8Array) {
    if (this.#nonce >= LAST_NONCE) throw new Error("the nonces are used up"); // CHN-12
    const nonce = new Uint8Array(12);
    view(nonce).setBigUint64(4, this.#nonce++, true);
    return chacha20poly1305(this.#key, nonce, ad);
  }
}

/** Noise's SymmetricState. In NK both messages take the same steps: e, one DH, the payload. */
export class SymmetricState {
  hash: Uint8Array = utf8(NOISE_PROTOCOL);
  #chainingKey = this.hash;

  constructor(prologue: Uint8Array, hostKey: Uint8Array) {
    this.#mixHash(prologue);
    this.#mixHash(hostKey);
  }

  write(ephemeral: KeyPair, theirKey: Uint8Array, payload: Uint8Array): Uint8Array {
    this.#mixHash(ephemeral.publicKey);
    const ciphertext = this.#mixKey(ephemeral, theirKey).encrypt(payload, this.hash);
    this.#mixHash(ciphertext);
    return concatBytes(ephemeral.publicKey, ciphertext);
  }

  read(ours: KeyPair, message: Uint8Array): { theirKey: Uint8Array; payload: Uint8Array } {
    const theirKey = Uint8Array.from(message.subarray(0, 32));
    const ciphertext = message.subarray(32);
    this.#mixHash(theirKey);
    const payload = this.#mixKey(ours, theirKey).decrypt(ciphertext, this.hash);
    this.#mixHash(ciphertext);
    return { theirKey, payload };
  }

  split(): { fromDevice: CipherState; fromHost: CipherState } {
    const [first, second] = this.#derive(EMPTY);
    return { fromDevice: new CipherState(first), fromHost: new CipherState(second) };
  }

  #mixHash(data: Uint8Array): void {
    this.hash = sha256(concatBytes(this.hash, data));
  }

  #mixKey(ours: KeyPair, theirKey: Uint8Array): CipherState {
    // getSharedSecret throws on a low-order key (CHN-6).
    const [chainingKey, key] = this.#derive(x25519.getSharedSecret(ours.secretKey, theirKey));
    this.#chainingKey = chainingKey;
    return new CipherState(key);
  }

  #derive(input: Uint8Array): [Uint8Array, Uint8Array] {
    const output = hkdf(sha256, input, this.#chainingKey, EMPTY, 64);
    return [output.slice(0, 32), output.slice(32)];
  }
}
