import { sha256 } from "@noble/hashes/sha2.js";
import { toBase64url, utf8 } from "../encoding.ts";
import { digest32, inGroups } from "../fingerprint.ts";
import type { Signer } from "../signer.ts";

export type CodeKind = "log" | "key" | "device";

const part = (kind: CodeKind, mark: number, text: string, length: number) =>
  digest32(utf8(`bothy-lock/1 ${kind}`), Uint8Array.of(mark), utf8(text)).slice(0, length);

const withCheck = (kind: CodeKind, body: string) => inGroups(body + part(kind, 1, body, 4));

/** LCK-1 */
export const codeOf = (kind: CodeKind, subject: string): string => withCheck(kind, part(kind, 0, subject, 24));

export const hashOf = (text: string): string => toBase64url(sha256(utf8(text)));

export const codeOfKey = (kind: CodeKind, { crv, kty, x, y }: Signer["jwk"]): string =>
  codeOf(kind, hashOf(JSON.stringify({ crv, kty, x, y })));

/** Returns a code that a person has typed in the form in which it travels, or undefined if it has a slip (LCK-1). */
export function readCode(kind: CodeKind, typed: string): string | undefined {
  const bare = typed.replace(/[\s-]/g, "");
  if (!/^[0-9A-TV-Z]{28}$/i.test(bare)) return undefined;
  const text = bare.toUpperCase().replaceAll("O", "0").replace(/[IL]/g, "1");
  const code = inGroups(text);
  return code === withCheck(kind, text.slice(0, 24)) ? code : undefined;
}
