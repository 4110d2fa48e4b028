import assert from "node:assert/strict";
import { test } from "node:test";
import { Backlog } from "../terminal/backlog.ts";

const bytes = (text: string) => new TextEncoder().encode(text);

function drain(backlog: Backlog): string[] {
  const pieces = [];
  for (let piece = backlog.take(); piece; piece = backlog.take()) pieces.push(Buffer.from(piece.data).toString());
  return pieces;
}

test("a backlog within the limit comes out whole", () => {
  const backlog = new Backlog();
  const text = "line\n".repeat(800_000);
  for (const part of ["a", "b", text, "c"]) backlog.push(bytes(part), false);
  assert.ok(drain(backlog).join("") === `ab${text}c`);
  assert.equal(backlog.skipped, 0);
});

test("a skip is marked, keeps the modes, and resumes at the start of a line", () => {
  const backlog = new Backlog();
  const parts = ["\x1b[?1049h\x1b[?9999h", `${"x".repeat(600)}\x1b[?20`, "04;1h\x1b[?1049l", "line\n".repeat(1e6)];
  for (const part of parts) backlog.push(bytes(part), false);
  const [mark, ...rest] = drain(backlog);
  assert.equal(mark, "\x18\x1b[?2004h\x1b[?1h\x1b[?1049l\r\n\x1b[0;7m 5.0 MB of output skipped \x1b[0m\r\n");
  assert.match(rest.join(""), /^(line\n)+$/);
  assert.equal(backlog.skipped + rest.join("").length, parts.join("").length);
});

test("replayed and live output are never joined", () => {
  const backlog = new Backlog();
  backlog.push(bytes("old"), true);
  backlog.push(bytes("new"), false);
  assert.deepEqual([backlog.take()?.silent, backlog.take()?.silent], [true, false]); // DEV-27
});
