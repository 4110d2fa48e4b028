import type { SessionLimits } from "../types.ts";
import { sentences } from "./lookup.ts";
import { span } from "./time.ts";

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** Such as "1d12h", as the command line has it. */
export function formatDuration(ms: number): string {
  let [text, left] = ["", ms];
  for (const [unit, size] of Object.entries(UNITS)) {
    const count = unit === "s" ? left / size : Math.floor(left / size);
    if (count) text += `${count}${unit}`;
    left %= size;
  }
  return text;
}

/** Reads what {@link formatDuration} writes, in either case and with spaces, and "min" as the pages have it. Anything else gives undefined. */
export function parseDuration(typed: string): number | undefined {
  const part = (unit: string) => String.raw`(?:(\d+(?:\.\d+)?) *${unit} *)?`;
  const counts = new RegExp(`^${Object.keys(UNITS).map(part).join("")}$`, "i").exec(typed.trim().replace(/min/i, "m"));
  const ms = Object.values(UNITS).reduce((sum, size, i) => sum + size * Number(counts?.[i + 1] ?? 0), 0);
  return Math.round(ms) || undefined;
}

export const describeLimits = (limits: SessionLimits) =>
  `${formatDuration(limits.idle_timeout_ms)} without input${limits.output_counts ? " or output" : ""}, ` +
  `${formatDuration(limits.detach_grace_ms)} detached, ${formatDuration(limits.max_session_duration_ms)} in all`;

const cause = sentences({
  idle_timeout: " if it stays idle",
  detach_expired: " unless attached",
  max_duration: ", at its longest duration",
  session_revoked: ", when its login expires",
  access_revoked: ", when its grant expires",
});

/** Such as "in 14 min unless attached". */
export const ends = (inMs: number, reason: string) => `in ${span(inMs)}${cause(reason) ?? ""}`;

/** However high a host's limits are. */
export const ENDS_WITH_LOGIN =
  "A session also ends with the login that used it last, in a browser by default after a day. Start or attach a longer job with bothy.";
