import { Failure } from "../../src/index.ts";
import { asSentence, sentences } from "./lookup.ts";

/** By a problem's `reason`, field code or `code`. */
export const refusal = sentences({
  capability_missing: "You have no grant for this host. Ask an owner for one.",
  server_host_owner_only: "This host is the server's own machine, which is for owners only.",
  not_host_assignee: "This host is not assigned to you.",
  i6_holder_only: "This host holds a personal LLM login, so only its holder may open a terminal.",
  no_session_user: "You have no session user on this host. An owner can assign one.",
  session_limit: "Too many sessions are open. Close one first; detached ones count.",
  profile_unknown: "The host does not offer that profile or working directory.",
  host_unavailable: "The host is not connected.",
  host_locked:
    "This host is locked. It refuses the console, whose code comes from the server. Use the bothy command, on a device that an owner has signed: see bothy lock --help.",
  i6_violation:
    "A host with a personal LLM login can have just one grant, to the holder in person. Revoke the others first.",
  session_user_taken: "That account has been assigned before, or this person already has one here.",
  session_user_not_on_host: "The host does not report that account.",
  version_conflict:
    "Someone changed this host in the meantime, so nothing was saved. Try again to make your change on top of theirs.",
  not_found: "This does not exist, or you may not see it.",
  owner_required: "Only an owner can do this.",
  last_owner: "There has to be one owner who is not disabled.",
  name_taken: "That name is taken.",
  code_unusable: "This invitation is incomplete, used or expired. Ask an owner for a new one.",
  code_mismatch: "That is not the code which the device shows.",
  challenge_unusable: "That took too long. Try again.",
  passkey_refused: "The server did not accept that passkey.",
  passkey_required: "This needs your passkey.",
  foreign_request: "The server knows itself by another address. Open the console at its public URL.",
});

const browserRefusal = sentences({
  NotAllowedError: "No passkey was given. It has to verify you, as by fingerprint, face or PIN.",
  InvalidStateError: "This authenticator already holds a passkey of yours. Log in with it, or use another.",
  SecurityError: "Passkeys do not work at this address. Open the console at the server's public URL.",
});

interface ProblemBody {
  detail?: string;
  attempts_remaining?: number;
  errors?: { pointer: string; code: string }[];
}

function explainProblem({ problem, reason, retryAfter, body, message }: Failure): string {
  const { detail, attempts_remaining: left, errors: [field] = [] } = body as ProblemBody;
  if (problem === "rate_limited") return `Too many requests. Try again in ${retryAfter ?? "a few"} seconds.`;
  if (problem === "fingerprint_mismatch") {
    const next = left ? `Tries left: ${left}.` : "The host's keys were discarded, so pair it again.";
    return `That is not how the host's fingerprint begins. ${next}`;
  }
  const subject = `the ${field?.pointer.slice(1).replace(/[_/]/g, " ")}`;
  // The server's "it" is the field, of which a form may have several.
  const invalid = field && (detail?.replace(/^it\b/, subject) ?? `${subject} is not valid (${field.code})`);
  return refusal(reason) ?? refusal(field?.code) ?? refusal(problem) ?? asSentence(invalid ?? detail ?? message);
}

/** Says what went wrong, in a sentence or two. */
export function explain(error: unknown): string {
  if (error instanceof Failure && error.body) return explainProblem(error);
  if (!(error instanceof Error)) return asSentence(String(error));
  return browserRefusal(error.name) ?? asSentence(error.message);
}
