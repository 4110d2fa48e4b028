export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isString = (value: unknown): value is string => typeof value === "string";

export const isInteger = (value: unknown): value is number => Number.isInteger(value);

const MAX_DEPTH = 32;
const TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{}]|-?\d[\d.eE+-]*/g;

/** Parses strict JSON. Every number that a device receives in it is an integer, so no other passes. */
export function parseStrict(text: string): JsonObject {
  const value = parseOrUndefined(text);
  if (!isObject(value)) throw new Error("not a JSON object");

  // JSON.parse has checked the grammar. What it hides is found in the tokens.
  const open: Set<string>[] = [];
  for (const [token, quoted, colon] of text.matchAll(TOKENS)) {
    if (quoted) {
      const string: string = JSON.parse(quoted);
      if (!string.isWellFormed()) throw new Error("an unpaired surrogate");
      if (!colon) continue;
      if (open.at(-1)?.has(string)) throw new Error("a duplicate member");
      open.at(-1)?.add(string);
    } else if (token === "{" || token === "[") {
      if (open.push(new Set()) > MAX_DEPTH) throw new Error("nested too deeply");
    } else if (token === "}" || token === "]") {
      open.pop();
    } else if (/[.eE]/.test(token)) {
      throw new Error("a number that is not an integer");
    }
  }
  return value;
}

/** ignoreBOM keeps the mark in the text, where the parser refuses it. */
export const parseStrictBytes = (bytes: Uint8Array): JsonObject =>
  parseStrict(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes));

/** JSON.parse quotes its input in errors, and the input may hold a token (DEV-29). */
export function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export type Shape<T> = { [Name in keyof T]: (value: unknown) => value is T[Name] };

export const optional =
  <T>(is: (value: unknown) => value is T) =>
  (value: unknown): value is T | undefined =>
    value === undefined || is(value);

/** Returns the object if it has the listed members. It may have more. */
export function withMembers<T>(value: unknown, shape: Shape<T>): T {
  if (!isObject(value)) throw new Error("not a JSON object");
  for (const name in shape) {
    if (!shape[name](value[name])) throw new Error(`${name} is missing or not valid`);
  }
  return value as T;
}

/** Returns the object if it has the listed members and no others. */
export function withShape<T>(value: unknown, shape: Shape<T>): T {
  const object = withMembers(value, shape);
  if (!Object.keys(object as object).every((name) => Object.hasOwn(shape, name))) throw new Error("an unknown member");
  return object;
}
