import type { AuditEntry } from "../types.ts";
import { Badge, Name } from "../ui/parts.tsx";
import { labelOf } from "../ui/session.tsx";
import { describe, titleOf } from "../words/audit.ts";
import { sentences } from "../words/lookup.ts";
import { moment } from "../words/time.ts";

const nameless = sentences({
  host: "the host",
  system: "the server",
  operator: "a command on the server",
  anonymous: "someone unknown",
});

/** The other details of a failed opening are the host's refusals. */
const mishaps = ["open_timeout", "handshake_failed", "pty_failed"];

function Result({ action, result, end, detail }: AuditEntry) {
  const refused = action === "terminal.open" && !mishaps.includes(end?.close_detail ?? "");
  if (result === "failed") return <Badge tone="bad">{refused ? "Refused by the host" : "Failed"}</Badge>;
  if (result === "denied") return <Badge tone="bad">Denied</Badge>;
  if (result === "step_up") return <Badge>Step-up asked for</Badge>;
  return detail.reason && detail.state ? <Badge tone="bad">Disabled: its keys were in use twice</Badge> : null;
}

/** One row of the audit. A device or a session in it leads to all of their rows. */
export function Entry({ entry }: { entry: AuditEntry }) {
  const { seq, at, action, actor_kind, actor_id, device_id, target_id, host_id, session_id, names = {} } = entry;
  const name = (id: string) => labelOf({ id, name: names[id] });
  const party = (word: string, id?: string, filter?: string) =>
    id && (
      <>
        {` ${word} `}
        {filter ? (
          <a href={`#/audit?${filter}=${id}`}>
            <Name>{name(id)}</Name>
          </a>
        ) : (
          <Name>{name(id)}</Name>
        )}
      </>
    );
  const target = target_id !== actor_id && names[target_id ?? ""];
  const isThing = /^(group|device|passkey|token)\./.test(action); // Other targets that have a name are people.
  const { outcome, facts } = describe(entry, name);
  const { names: _, result, end, ...row } = entry;
  return (
    <li class="entry">
      <div class="title">
        <span>
          {titleOf(entry)}
          {isThing && target && (
            <>
              : <Name>{target}</Name>
            </>
          )}
        </span>
        <Result {...entry} />
        <time class="about" dateTime={at}>
          {moment(at)}
        </time>
      </div>
      <p>
        {nameless(actor_kind)
          ? `by ${nameless(actor_kind)}`
          : party(actor_kind === "user" ? "by" : `by the ${actor_kind}`, actor_id)}
        {!isThing && target && party("for", target_id)}
        {party("on", host_id)}
        {party("from", device_id, "device")}
        {party("in session", session_id, "session")}
      </p>
      {outcome && <p class="about">{outcome}</p>}
      <details class="about">
        <summary>{[...facts, `entry ${seq}`].join(" · ")}</summary>
        <code>{JSON.stringify(row, null, 2)}</code>
      </details>
    </li>
  );
}
