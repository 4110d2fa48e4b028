import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "node:test";

/** A path from the repository's root. Tests run bundled, from dist/test. */
export const fromRoot = (...parts: string[]) => join(import.meta.dirname, "../../../..", ...parts);

export const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

/** Skips a test that cannot run here, or fails it under STRICT=1. */
export function skip(t: TestContext, why: string): void {
  assert.notEqual(process.env.STRICT, "1", `cannot run, and STRICT=1: ${why}`);
  t.skip(why);
}
