import { useState } from "preact/hooks";
import { type Directory, loadDirectory } from "../directory.ts";
import { getPage } from "../server.ts";
import { useLoad } from "../state.ts";
import type { AuditEntry } from "../types.ts";
import { Choice } from "../ui/form.tsx";
import { Await, Badge, Button, Heading, Name, Row, Rows } from "../ui/parts.tsx";
import { moment } from "../words/time.ts";

const outcomes = [
  { id: "allowed", name: "Allowed" },
  { id: "denied", name: "Denied" },
];

const actions = [
  ...["terminal.open", "terminal.attach", "terminal.close", "terminal.terminate", "terminal.stream", "terminal.rename"],
  ...["host.manage", "host.pair", "host.connect", "grant.create", "grant.revoke", "lock.append"],
  ...["login.create", "login.step_up", "approval.approve", "user.update", "invitation.create", "device.revoke"],
].map((id) => ({ id, name: id }));

export function AuditPage() {
  const [filter, setFilter] = useState<Record<string, string>>({});
  const [cursors, setCursors] = useState<string[]>([]); // One for each page after the first.
  const query = { ...filter, cursor: cursors.at(-1), limit: "50", names: "true" };
  const loaded = useLoad(
    () => Promise.all([loadDirectory(), getPage<AuditEntry>("/audit", query)]),
    JSON.stringify(query),
  );
  const by = (name: string) => ({
    name,
    none: "Any",
    optional: true,
    onChange(id: string) {
      setFilter({ ...filter, [name]: id });
      setCursors([]);
    },
  });
  return (
    <Await loaded={loaded}>
      {([directory, { items, next_cursor }]) => (
        <>
          <Heading title="Audit log" />
          <div class="filters">
            <Choice label="Action" options={actions} {...by("action")} />
            <Choice label="Outcome" options={outcomes} {...by("outcome")} />
            <Choice label="Person" options={directory.users} {...by("actor_id")} />
            <Choice label="Host" options={directory.hosts} {...by("host_id")} />
          </div>
          <Rows empty="No entry matches.">
            {items.map((entry) => (
              <Entry key={entry.seq} {...{ entry, directory }} />
            ))}
          </Rows>
          <div class="actions">
            {cursors.length > 0 && <Button onClick={() => setCursors(cursors.slice(0, -1))}>Newer</Button>}
            {next_cursor && <Button onClick={() => setCursors([...cursors, next_cursor])}>Older</Button>}
          </div>
        </>
      )}
    </Await>
  );
}

function Entry({ entry, directory }: { entry: AuditEntry; directory: Directory }) {
  const { actor_id, target_id, host_id } = entry;
  const names = new Map(Object.entries(entry.names ?? {}));
  const party = (word: string, name?: string) =>
    name && (
      <>
        {` ${word} `}
        <Name>{name}</Name>
      </>
    );
  const detail = Object.entries(entry.detail).map(([name, value]) => `${name}=${names.get(`${value}`) ?? value}`);
  // Most openings begin with this refusal, which a passkey then mends.
  const denied =
    entry.detail.code === "step_up_required" ? <Badge>Step-up needed</Badge> : <Badge tone="bad">Denied</Badge>;
  return (
    <Row
      title={
        <>
          {entry.action}
          {entry.outcome === "denied" && denied}
          <span class="about">
            {party("by", directory.name(actor_id) || entry.actor_kind)}
            {target_id !== host_id && target_id !== actor_id && party("for", names.get(target_id ?? ""))}
            {host_id !== actor_id && party("on", directory.name(host_id))}
          </span>
        </>
      }
      about={detail.length > 0 && <code>{detail.join(" ")}</code>}
    >
      <time class="about" dateTime={entry.at}>
        {moment(entry.at)}
      </time>
    </Row>
  );
}
