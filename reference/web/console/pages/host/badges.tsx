import { isConfirmed, type OnHost, personName } from "../../directory.ts";
import type { Host } from "../../types.ts";
import { LockBadge } from "../../ui/lock.tsx";
import { Badge, Name, type Tone } from "../../ui/parts.tsx";

export const failsACheck = (host: Host) => host.doctor.some(({ ok }) => !ok);

/** Such a host has probably stopped itself, and then it does not come back unaided (HST-41). */
export const leftAfterFailing = (host: Host) => host.state === "active" && !host.connected && failsACheck(host);

/** A running host outlasts a failure of the other checks, and a helper that does not answer. */
const refusedToStart = (host: Host) =>
  host.doctor.some(({ ok, check, code }) => !ok && /^hd[123489]_/.test(check) && code !== "helper_unreachable");

function stateOf(host: Host): [Tone, string] {
  if (leftAfterFailing(host))
    return ["bad", refusedToStart(host) ? "Refused to start" : "Offline after a failed check"];
  if (host.state === "active") return host.connected ? ["good", "Online"] : ["plain", "Offline"];
  if (host.state === "pairing") return ["warn", "Waiting to pair"];
  if (host.state === "confirming") return ["warn", "Waiting for confirmation"];
  return host.state === "disabled" ? ["bad", "Disabled"] : ["plain", "Retired"];
}

export const llmLogins = {
  none: "No LLM login",
  organization: "Organization's LLM key",
  personal: "Personal LLM login",
};

export function HostBadges({ host, directory }: OnHost) {
  const [tone, state] = stateOf(host);
  return (
    <>
      <Badge tone={tone}>{state}</Badge>
      {isConfirmed(host) && <Badge>{llmLogins[host.llm_credentials]}</Badge>}
      <LockBadge host={host} />
      {(host.declared_server_host || host.reported_is_server_host) && <Badge>Server's machine</Badge>}
      {host.assigned_user_id && host.state !== "retired" && (
        <Badge>
          Assigned to <Name>{personName(directory, host.assigned_user_id)}</Name>
        </Badge>
      )}
      {failsACheck(host) && !leftAfterFailing(host) && <Badge tone="bad">A check fails</Badge>}
    </>
  );
}
