import { utf8 } from "./encoding.ts";
import { readAnswer } from "./extensions.ts";
import { isInteger, isObject, isString, parseStrict, parseStrictBytes, withShape } from "./json.ts";

const MAX_TEXT = 1 << 20;

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/;
const isTime = (value: unknown): value is string => isString(value) && TIME.test(value) && !!Date.parse(value);

/** Decodes the one text message that a device receives (WSC-2, WSC-3). */
export function decodeHello(text: string) {
  if (text.length > MAX_TEXT || utf8(text).length > MAX_TEXT) throw new Error("longer than 1 MiB");
  const { d } = withShape(parseStrict(text), { op: (op) => op === "hello", d: isObject });
  return withShape(d, {
    protocol_versions: (list): list is number[] => Array.isArray(list) && list.every(isInteger),
    dpop_nonce: isString,
    server_time: isTime,
  });
}

export interface HostInfo {
  hostVersion: string;
  profile: string;
}

/** Decodes the payload of message 2 (CHN-5, EXT-6). */
export function decodeMessage2(payload: Uint8Array, offered: readonly string[] = []) {
  const { extensions, console: mark, ...rest } = parseStrictBytes(payload);
  const info = withShape(rest, { v: (v) => v === 1, host_version: isString, profile: isString });
  const host: HostInfo = { hostVersion: info.host_version, profile: info.profile };
  const inForce = readAnswer(extensions, offered);
  const allowsConsole = mark === true && inForce.includes("lock");
  if (mark !== undefined && !allowsConsole) throw new Error("console is not valid");
  return { host, inForce, allowsConsole };
}
