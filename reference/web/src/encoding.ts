import { hexToBytes } from "@noble/hashes/utils.js";

export const utf8 = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);

export const view = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export function toBase64url(bytes: Uint8Array): string {
  const binary = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  return btoa(binary).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Accepts the one encoding of a value: no padding, no white space, no stray bits. */
export function fromBase64url(text: string): Uint8Array<ArrayBuffer> {
  const bytes = Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
  if (toBase64url(bytes) !== text) throw new Error("not base64url");
  return bytes;
}

/** 32 bytes in base64url: the last character has two unused bits. */
export const isKey = (key: unknown): key is string =>
  typeof key === "string" && /^[\w-]{42}[AEIMQUYcgkosw048]$/.test(key);

export const isId = (value: unknown): value is string =>
  typeof value === "string" && /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(value);

export function checkId(id: string): string {
  if (!isId(id)) throw new TypeError("an ID is a UUID in lower case with hyphens");
  return id;
}

export const idBytes = (id: string): Uint8Array => hexToBytes(checkId(id).replaceAll("-", ""));
