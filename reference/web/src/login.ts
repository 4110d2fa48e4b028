import { sha256 } from "@noble/hashes/sha2.js";
import { randomBytes } from "@noble/hashes/utils.js";
import { toBase64url, utf8 } from "./encoding.ts";
import { Failure } from "./failure.ts";
import type { JsonObject } from "./json.ts";
import { type Signer, signJws } from "./signer.ts";

/** Posts to a route under /api/v1 with a DPoP proof but no access token. */
export type Post = (path: string, body: object) => Promise<JsonObject>;

/** Everything in which a native device and a console differ. */
export interface Login {
  readonly credentials: "omit" | "same-origin";
  headers(request: {
    method: string;
    url: string;
    nonce?: string;
    withToken: boolean;
  }): Promise<Record<string, string>>;
  /** The members that the stream's `identify` gains. */
  identify(htu: string, nonce: string): Promise<object>;
  answer(challenge: JsonObject, signal?: AbortSignal): Promise<{ route: string; body: object }>;
  renew?(post: Post): Promise<void>;
  erase(): void;
}

export interface NativeOptions {
  accessToken: string;
  /** The access token's `sid` claim. */
  loginId: string;
  dpopKey: Signer;
  stepUpKey: Signer;
  /** Returns a new access token. It is never called twice at once. */
  renew?(post: Post): Promise<string>;
  /** The login was revoked: erase the tokens that you have stored. */
  onLogout?(): void;
}

/** The login of a device that holds keys and an access token. */
export function nativeLogin({ accessToken, loginId, dpopKey, stepUpKey, renew, onLogout }: NativeOptions): Login {
  // A bad header value would be quoted in fetch's error (DEV-29).
  const checked = (token: string) => {
    if (typeof token !== "string" || !/^[\w.~+/=-]+$/.test(token)) throw new TypeError("the access token is malformed");
    return token;
  };
  const token = () => {
    if (!accessToken) throw new Failure("logout", "the login was revoked");
    return accessToken;
  };
  // DEV-1
  const proof = (htm: string, htu: string, nonce?: string, token?: string) => {
    const claims = {
      jti: toBase64url(randomBytes(16)),
      htm,
      htu,
      nonce,
      ath: token && toBase64url(sha256(utf8(token))),
    };
    return signJws(dpopKey, { typ: "dpop+jwt", jwk: dpopKey.jwk }, claims);
  };
  checked(accessToken);

  return {
    credentials: "omit",
    async headers({ method, url, nonce, withToken }): Promise<Record<string, string>> {
      const htu = url.replace(/[?#].*/, "");
      const current = token();
      if (!withToken) return { DPoP: await proof(method, htu, nonce) };
      return { Authorization: `DPoP ${current}`, DPoP: await proof(method, htu, nonce, current) };
    },
    async identify(htu, nonce) {
      const current = token();
      return { access_token: current, dpop: await proof("GET", htu, nonce, current) }; // DEV-10
    },
    async answer({ challenge }) {
      const signature = await signJws(stepUpKey, {}, { challenge, sid: loginId }); // DEV-5
      return { route: "device-key", body: { signature } };
    },
    renew:
      renew &&
      (async (post) => {
        const renewed = checked(await renew(post));
        accessToken &&= renewed; // A revocation in the meantime stands.
      }),
    erase() {
      if (!accessToken) return;
      accessToken = "";
      onLogout?.();
    },
  };
}

export interface ConsoleOptions {
  /** Answers `passkey_options` with a credential, both in WebAuthn's JSON form. */
  passkey(options: unknown, signal?: AbortSignal): Promise<unknown>;
  /** The login was revoked: have the person log in. */
  onLogout?(): void;
}

/** The login of a page on the server's origin, whose cookie the browser sends (DEV-3). */
export function consoleLogin({ passkey, onLogout }: ConsoleOptions): Login {
  return {
    credentials: "same-origin",
    headers: async ({ method }): Promise<Record<string, string>> =>
      method === "GET" || method === "HEAD" ? {} : { "X-Console-Request": "1" },
    identify: async () => ({}),
    answer: async (challenge, signal) => ({
      route: "passkey",
      body: { credential: await passkey(challenge.passkey_options, signal) },
    }),
    erase: () => onLogout?.(),
  };
}
