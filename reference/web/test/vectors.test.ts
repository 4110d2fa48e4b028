import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { vectorKinds } from "../adapter/vectors.ts";
import { isObject } from "../src/json.ts";
import { fromRoot, readJson } from "./support.ts";

function expand(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(expand);
  if (!isObject(value)) return value;
  if (Array.isArray(value.$join)) return value.$join.map((p) => (Array.isArray(p) ? p[0].repeat(p[1]) : p)).join("");
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, expand(member)]));
}

/** Hashes the strings of a result for which the vector gives a hash. */
function condense(actual: unknown, expected: unknown): unknown {
  if (Array.isArray(actual) && Array.isArray(expected)) return actual.map((item, i) => condense(item, expected[i]));
  if (!isObject(expected) || !expected.$sha256) return actual;
  return { $sha256: createHash("sha256").update(String(actual)).digest("hex") };
}

const vectors = ["vectors/v1", "vectors/extensions"]
  .flatMap((folder) => readdirSync(fromRoot(folder)).map((name) => readJson(fromRoot(folder, name))))
  .flatMap((file) => file.vectors.map((vector: object) => ({ ...vector, shared: file.shared })))
  .filter(({ roles, kind }) => roles.includes("device") || kind === "responder");

test("the vectors for a device are of exactly the kinds that the adapter runs", () => {
  assert.deepEqual(new Set(vectors.map(({ kind }) => kind)), new Set(Object.keys(vectorKinds)));
});

for (const [kind, run] of Object.entries(vectorKinds)) {
  test(`${kind} vectors`, () => {
    for (const { id, shared, input, expected } of vectors.filter((vector) => vector.kind === kind)) {
      const result: Record<string, unknown> = { ...run(expand({ ...shared, ...input })) };
      const actual = Object.keys(expected).map((name) => [name, condense(result[name], expected[name])]);
      assert.deepEqual({ id, ...Object.fromEntries(actual) }, { id, ...expected });
    }
  });
}
