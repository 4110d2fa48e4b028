import { utf8 } from "./encoding.ts";

const NAME = /^[a-z][a-z0-9-]{0,31}$/;
const MAX_NAMES = 16;

/** Returns the names that an answer puts in force, and throws on one that a device must refuse (EXT-1, EXT-6). */
export function readAnswer(answer: unknown, offered: readonly string[]): string[] {
  if (answer === undefined) return [];
  const names = typeof answer === "string" ? answer.split(",") : [""];
  const isList = names.length <= MAX_NAMES && new Set(names).size === names.length && names.every((n) => NAME.test(n));
  if (!isList) throw new Error("the answer is no list of extensions");
  if (!names.every((name) => offered.includes(name))) throw new Error("the answer holds a name that was not offered");
  return names;
}

const FACT_NAME = /^(TERM|COLORTERM|LANG|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME))$/;
const FACT_VALUE = /^[A-Za-z0-9][\w.+@-]{0,63}$/;

/** Such as `{ TERM: "xterm-256color", LANG: "de_DE.UTF-8" }`. */
export type Facts = Record<string, string | undefined>;

/** The body of a `terminal` frame. What is no fact stays here (TRM-2), so the body is under 1,024 bytes. */
export function encodeFacts(facts: Facts): Uint8Array {
  const known = Object.entries(facts).filter(([name, value]) => FACT_NAME.test(name) && FACT_VALUE.test(value ?? ""));
  return utf8(known.map(([name, value]) => `${name}=${value}\n`).join(""));
}
