import type { Session } from "../types.ts";
import { sentences } from "./lookup.ts";

const reason = sentences({
  client_closed: "The session was closed.",
  closed_by_owner: "An owner closed the session.",
  process_exited: "The program ended.",
  idle_timeout: "The session ended because it was idle for too long.",
  max_duration: "The session reached the longest time that one may last.",
  detach_expired: "The session ended because nobody attached to it in time.",
  access_revoked: "The session ended because access to this host was revoked.",
  i6_violation: "The session ended because the host now holds another person's own LLM login.",
  host_disabled: "The session ended because the host was disabled.",
  host_retired: "The session ended because the host was retired.",
  host_rekeyed: "The session ended because the host is being paired anew.",
  host_restarted: "The session ended because the host restarted.",
  user_disabled: "The session ended because its person was disabled.",
  device_revoked: "The session ended because its device was revoked.",
  session_revoked: "The session ended because its login expired or was revoked.",
  logout: "The session ended with a logout.",
  open_failed: "The session could not start.",
  host_policy_violation: "The host ended the session because a safety check failed.",
});

export const detail = sentences({
  handshake_failed: "The encrypted channel failed. Something between here and the host may have tampered with it.",
  token_invalid: "The host did not accept the server's token.",
  token_expired: "The token had expired when the host saw it. Check the host's clock.",
  token_replayed: "The host had seen this token before.",
  profile_unknown: "The host does not offer that profile or working directory.",
  session_user_unknown: "The host does not have the assigned account, or it has expired.",
  session_user_mismatch: "The assigned account belongs to another person on the host.",
  server_host_owner_only: "This host is the server's own machine, which is for owners only.",
  local_confirm_denied: "Nobody at the host agreed to it.",
  subscription_login_detected: "An account on the host holds a subscription login, which an operator has to remove.",
  helper_untrusted: "The host cannot trust the process that starts its shells. An operator has to run its doctor.",
  shared_location: "Another account could read or change this one's files. An operator has to run the host's doctor.",
  pty_failed: "The host could not start the program, or its disk is full.",
  lock_refused: "The host is locked, and opens only for the bothy command on a device that an owner has signed.",
  open_timeout: "The connection was not made in time.",
});

export const exited = (code: number) => `The program ended with exit code ${code}.`;

/** Says why a session ended, as the server tells it. */
export function explainEnd(end: Pick<Session, "close_reason" | "close_detail" | "exit_code">): string {
  if (end.close_reason === "process_exited" && end.exit_code !== undefined) return exited(end.exit_code);
  const first = reason(end.close_reason) ?? `The session ended (${end.close_reason ?? "no reason was given"}).`;
  return end.close_detail ? `${first} ${detail(end.close_detail) ?? `(${end.close_detail})`}` : first;
}
