import type { AuditEntry } from "../types.ts";
import { hostChanges, topics } from "./actions.ts";
import { detail as explainDetail, explainEnd } from "./ends.ts";
import { formatDuration } from "./limits.ts";
import { asSentence, sentences } from "./lookup.ts";
import { moment, span } from "./time.ts";

const action = sentences(Object.assign({}, ...Object.values(topics)));
const hostChange = sentences(hostChanges);

export function titleOf(entry: AuditEntry): string {
  if (entry.action === "terminal.open" && entry.detail.exec) return "Run a command";
  return (entry.action === "host.manage" && hostChange(`${entry.detail.op}`)) || action(entry.action) || entry.action;
}

/** By a denial's `reason` or `code`. Unlike those of errors.ts, they speak of someone else and of the past. */
const denial = sentences({
  capability_missing: "They had no grant for this host.",
  server_host_owner_only: "The host is the server's own machine, which is for owners only.",
  not_host_assignee: "The host was not assigned to them.",
  i6_holder_only: "The host held another person's own LLM login.",
  no_session_user: "They had no session user on this host.",
  session_limit: "Too many sessions were open.",
  profile_unknown: "The host did not offer that profile or working directory.",
  exec_mismatch: "A command and a terminal cannot stand in for each other.",
  host_unavailable: "The host was not connected, or not active.",
  host_locked: "The host was locked against this device.",
  lock_moved: "The lock had changed in the meantime.",
  i6_violation: "A host with a personal LLM login can have just one grant, to its holder.",
  fingerprint_mismatch: "The fingerprint was wrong.",
  invalid_state_transition: "It was no longer, or not yet, in a state that allows this.",
  step_up_required: "The server first asked for a passkey or key, which is routine.",
  passkey_required: "The server first asked for a passkey, which is routine.",
  subject_kind_not_allowed: "Only people may do this, never an agent or an app.",
  owner_required: "Only an owner may do this.",
  last_owner: "It would have left no owner.",
  name_taken: "The name was taken.",
  user_disabled: "The person was disabled.",
  limit_reached: "There were too many of them already.",
  foreign_request: "The request came from another site's page.",
  clock_skew: "The device's clock was too far from the server's.",
  code_unusable: "The code was unknown, used or expired.",
  code_mismatch: "The code was not the one that the device showed.",
  challenge_unusable: "The answer came too late, or twice.",
  signature_invalid: "The signature was not that of the device's key.",
  invalid_dpop_proof: "The request was not signed by the device's key.",
  no_step_up_key: "The device had no step-up key.",
  passkey_refused: "The passkey was unknown, revoked or did not verify its user.",
  passkeys_unavailable: "There was no passkey to use.",
  device_kind: "This kind of device cannot do that.",
  session_revoked: "The login had ended.",
  unauthenticated: "There was no valid credential.",
  not_found: "It did not exist, or was not theirs to see.",
  forbidden: "They were not allowed to.",
  conflict: "It clashed with what was there already.",
  unpaired: "The machine's keys were not those of a paired host.",
  clock: "The host's clock was too far from the server's.",
  proof_failed: "The machine could not prove that it holds the host's key.",
  disabled: "The host was disabled.",
  retired: "The host was retired.",
  silent_duplicate: "A second machine used the keys of a connected host. If this repeats, they may have been copied.",
  // A stream is refused with a close code.
  4002: "The device sent something that the server could not read.",
  4004: "The device did not prove who it was.",
  4008: "The device made too many requests.",
  4012: "The login had ended.",
  4100: "The session had ended.",
  4102: "The session grant was used or expired.",
  4103: "Another device had taken the session.",
});

const plain = (code: unknown) => `${code}`.replaceAll("_", " ");

/** Says why it was refused, or how its session ended. */
function outcomeOf({ action, at, result, detail, end }: AuditEntry): string | undefined {
  const { code, reason } = detail;
  if (code)
    return denial(`${reason}`) ?? explainDetail(`${reason}`) ?? denial(`${code}`) ?? asSentence(plain(reason ?? code));
  if (action === "terminal.terminate") return explainEnd(detail);
  if (action !== "terminal.open") return result === "failed" ? "A later entry of the session says why." : undefined;
  if (!end) return "It is still open.";
  if (result === "failed") return explainDetail(end.close_detail) ?? explainEnd(end);
  return `It lasted ${span(Date.parse(end.at) - Date.parse(at))}, until ${moment(end.at)}. ${explainEnd(end)}`;
}

type Value = AuditEntry["detail"][string];
type Words = (value: Value) => string;

const flag = (yes: string, no = "") => ((value) => (value ? yes : no)) satisfies Words;
const labelled = (label: string, show: Words = String) => ((value) => `${label} ${show(value)}`) satisfies Words;
const duration: Words = (ms) => formatDuration(Number(ms));
const time: Words = (text) => moment(`${text}`);
const size: Words = (bytes) => `${Number(bytes).toLocaleString()} bytes`;

/** Words for the details that tell a reader something. IDs come here as names. */
const facts: Record<string, Words> = {
  profile: labelled("profile"),
  os_user: labelled("account"),
  foreign_assignee: flag("on another person's host"),
  pin_changed: flag("accepted a changed host key"),
  quick: flag("came back without a new step-up"),
  duration_ms: labelled("lasted", (ms) => span(Number(ms))),
  bytes_in: labelled("input", size),
  bytes_out: labelled("output", size),
  state: labelled("state"),
  renamed: flag("renamed"),
  assigned_user_id: labelled("assigned to"),
  clear_assigned_user: flag("assigned to nobody"),
  llm_credentials: labelled("LLM login"),
  credential_holder_id: labelled("held by"),
  declared_server_host: flag("runs the server too"),
  idle_timeout_ms: labelled("idle limit", duration),
  detach_grace_ms: labelled("detach limit", duration),
  max_session_duration_ms: labelled("longest duration", duration),
  output_counts: flag("output counts as activity"),
  host_version: labelled("version"),
  subject_id: labelled("to"),
  expires_at: labelled("until", time),
  user_id: labelled("person"),
  owner: flag("as an owner", "as a member"),
  disabled: flag("disabled", "enabled"),
  reset: flag("all earlier credentials revoked"),
  method: labelled("with a", plain),
  passkey_id: labelled("passkey"),
  step_up_key: flag("with a step-up key"),
  action: labelled("request:"),
  kind: labelled("for an"),
  replace: flag("a new lock"),
  now: flag("at once"),
  taken_at: labelled("taken", time),
  logins: labelled("logins:"),
  denials: labelled("denials:"),
  repeats: labelled("further times:"),
  preview: flag("only a preview"),
  unchanged: flag("nothing changed"),
};

/** A row's result and details in words. The row itself has a few more details, such as IDs without a name. */
export function describe(entry: AuditEntry, name: (id: string) => string): { outcome?: string; facts: string[] } {
  const said = Object.entries(facts)
    .filter(([member]) => member in entry.detail)
    .map(([member, words]) => {
      const value = entry.detail[member] ?? "";
      return words(member.endsWith("_id") ? name(`${value}`) : value);
    });
  return { outcome: outcomeOf(entry), facts: said.filter(Boolean) };
}
