/** What is due after a failure, named as in the specification's table for devices. */
export type Reaction =
  | "stop"
  | "reattach"
  | "reattach_later"
  | "wait"
  | "refresh"
  | "logout"
  | "step_up"
  | "closed"
  | "replaced"
  | "warn"
  | "report";

/** Why a request, an attempt or an attachment failed. Its message is safe to show and to log. */
export class Failure extends Error {
  override readonly name = "Failure";
  readonly reaction: Reaction;
  /** A stream ended without `exit`, so output may be missing (DEV-19). */
  cutOff = false;
  /** The session, once a grant has named it. Attach to it rather than open another. */
  sessionId?: string;
  closeCode?: number;
  /** The HTTP status, and the `code` and whole body of the problem. */
  status?: number;
  problem?: string;
  body?: Record<string, unknown>;
  /** The problem's `reason` or the text of the close, as it came: show it as text only (DEV-28). */
  reason?: string;
  /** Seconds before which no new attempt may be made. */
  retryAfter?: number;

  constructor(reaction: Reaction, message: string, details: Partial<Failure> = {}) {
    super(message);
    Object.assign(this, details);
    this.reaction = reaction;
  }
}

const CLOSES: Record<number, [Reaction, string]> = {
  1000: ["stop", "the stream was closed"],
  1001: ["reattach", "the server is going away"],
  1005: ["reattach", "the connection was lost"],
  1006: ["reattach", "the connection was lost"],
  4004: ["refresh", "the server did not accept the credentials"],
  4008: ["wait", "a rate limit was reached"],
  4009: ["reattach", "the connection timed out"],
  4012: ["logout", "the login was revoked"],
  4013: ["reattach", "the server is restarting"],
  4014: ["reattach", "the output was read too slowly"],
  4100: ["closed", "the session is closed"],
  4101: ["step_up", "the session token was stale"],
  4102: ["reattach_later", "the host is away"],
  4103: ["replaced", "the session was attached elsewhere"],
  4104: ["warn", "the secure channel to the host failed"],
};

/** DEV-20 */
export function closeFailure(closeCode: number, reason: string): Failure {
  const [reaction, meaning] = CLOSES[closeCode] ?? ["report", "the stream failed"];
  return new Failure(reaction, `${meaning} (${names(`${closeCode}`, reason)})`, {
    cutOff: true,
    closeCode,
    reason: reason || undefined,
    retryAfter: reaction === "wait" ? seconds(/^retry_after=(.*)$/.exec(reason)?.[1]) : undefined,
  });
}

/** DEV-4 */
export function problemFailure({ status, headers }: Response, body: Record<string, unknown>): Failure {
  const [problem, reason] = [body.code, body.reason].map((value) => (typeof value === "string" ? value : undefined));
  const message = `the server refused the request (${names(`${status}`, problem, reason)})`;
  const retryAfter = seconds(headers.get("Retry-After"));
  return new Failure(problemReaction(status, problem), message, { status, problem, reason, retryAfter, body });
}

function problemReaction(status: number, code?: string): Reaction {
  if (status === 429) return "wait";
  if (status === 401 && code === "session_revoked") return "logout";
  if (status >= 500 || code === "host_unavailable") return "reattach_later";
  return code === "invalid_state_transition" ? "closed" : "report";
}

const seconds = (text?: string | null) => (text && /^\d{1,9}$/.test(text) ? Number(text) : undefined);

/** Lets only plain names from the server into a message (DEV-28, DEV-29). */
const names = (...texts: (string | undefined)[]) =>
  texts.filter((text) => /^[a-z0-9_]{1,40}$/.test(text ?? "")).join(" ");

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

const MAX_BACKOFF_MS = 30_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Milliseconds to wait before attaching again, or undefined where only the person may ask for that.
 * `failures` counts the attempts that have failed in a row before this one.
 */
export function retryDelay({ reaction, retryAfter = 0 }: Failure, failures: number): number | undefined {
  const backoff = (first: number) => Math.min(first * 2 ** failures, MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
  switch (reaction) {
    case "reattach":
      return backoff(250);
    case "reattach_later":
    case "wait":
      return retryAfter * 1000 > MAX_TIMER_MS ? undefined : Math.max(retryAfter * 1000, backoff(2000));
    case "refresh":
    case "step_up":
      return failures < 2 ? 0 : undefined;
    default:
      return undefined;
  }
}
