import { ed25519 } from "@noble/curves/ed25519.js";
import { fromBase64url, isId, isKey, utf8 } from "../encoding.ts";
import { isInteger, isString, optional, parseStrictBytes, type Shape, withShape } from "../json.ts";
import { type CodeKind, readCode } from "./codes.ts";

const MAX_STATEMENT = 4096;
const MAX_SEQ = 16_384;
const MAX_ACCOUNTS = 16;
const BARRED_HEADERS = ["crit", "jwk", "jku", "x5u", "x5c", "zip"];

/** It throws where it could return false, with the name of the member. */
const shaped =
  <T>(shape: Shape<T>) =>
  (value: unknown): value is T =>
    !!withShape(value, shape);

const exactly =
  <const T>(wanted: T) =>
  (value: unknown): value is T =>
    value === wanted;

const isCode =
  (kind: CodeKind) =>
  (value: unknown): value is string =>
    isString(value) && readCode(kind, value) === value;

const isName = (value: unknown): value is string => isString(value) && value !== "" && utf8(value).length <= 256;
const isExpiry = (value: unknown): value is number => isInteger(value) && value >= 1 && value < 2 ** 53;
const isOsUser = (value: unknown): value is string => isString(value) && /^\w[\w.-]{0,63}$/.test(value);
const isAccount = shaped({ osu: isOsUser, host: optional(isName) });
const isAccounts = (list: unknown): list is object[] =>
  Array.isArray(list) && list.length >= 1 && list.length <= MAX_ACCOUNTS && list.every(isAccount);

const ACTS = {
  add_key: optional(shaped({ code: isCode("key"), name: isName })),
  remove_key: optional(isCode("key")),
  sign_device: optional(
    shaped({ code: isCode("device"), name: isName, sub: isId, accounts: isAccounts, exp: isExpiry }),
  ),
  revoke_device: optional(isCode("device")),
  sign_host: optional(
    shaped({ name: isName, host_id: isId, noise_public_key: isKey, exp: isExpiry, exposed: optional(exactly(true)) }),
  ),
  revoke_host: optional(isName),
};

const CLAIMS = {
  key: shaped({ kty: exactly("OKP"), crv: exactly("Ed25519"), x: isKey }),
  seq: (seq: unknown): seq is number => isInteger(seq) && seq >= 1 && seq <= MAX_SEQ,
  prev: optional(isKey),
  iat: isInteger,
  ...ACTS,
};

/** Returns the claims of a statement, and throws on one that must be refused (LCK-2). */
export function readStatement(text: string, verify: boolean) {
  if (text.length > MAX_STATEMENT) throw new Error("longer than 4,096 bytes");
  const [head, body, signature, ...more] = text.split(".").map(fromBase64url);
  if (!head || !body || !signature || more.length) throw new Error("not three parts");
  const header = parseStrictBytes(head);
  if (header.alg !== "EdDSA" || header.typ !== "lock-statement+jwt" || BARRED_HEADERS.some((name) => name in header)) {
    throw new Error("not the header of a statement");
  }
  const claims = withShape(parseStrictBytes(body), CLAIMS);
  if (Object.keys(ACTS).filter((act) => act in claims).length !== 1) throw new Error("not exactly one act");
  const signed = utf8(text.slice(0, text.lastIndexOf(".")));
  if (verify && !ed25519.verify(signature, signed, fromBase64url(claims.key.x), { zip215: false })) {
    throw new Error("the signature does not verify");
  }
  return claims;
}
