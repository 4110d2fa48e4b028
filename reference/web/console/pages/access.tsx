import { type Directory, enabledPeople } from "../directory.ts";
import { changeHost, list, post } from "../server.ts";
import { useLoad } from "../state.ts";
import type { Grant, Host } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Choice, Reason, reasonOf } from "../ui/form.tsx";
import { Await, Badge, Button, Name, Row, Rows, Section } from "../ui/parts.tsx";
import { until } from "../words/time.ts";
import { freeAccounts } from "./pairing.tsx";

const assign = (host: Host, directory: Directory) =>
  ask({
    title: "Assign a session user",
    body: (
      <>
        <Choice
          {...{ label: "Person", name: "person", none: "Choose…" }}
          options={enabledPeople(directory).filter(({ id }) => !host.session_users?.some((has) => has.user_id === id))}
        />
        <Choice
          {...{ label: "Account", name: "account", none: "Choose…" }}
          options={freeAccounts(host).map((name) => ({ id: name, name }))}
          hint="An account serves one assignment, ever. On the host, bothy-host session-user add makes another."
        />
        <Reason />
      </>
    ),
    action: "Assign",
    submit(value) {
      const add_session_users = [{ user_id: value("person"), os_user: value("account") }];
      return changeHost(host, "PATCH", "", { add_session_users, reason: reasonOf(value) });
    },
  });

const unassign = (host: Host, userId: string, name: string) =>
  ask({
    title: "End this assignment?",
    body: (
      <>
        <p>
          The sessions of <Name>{name}</Name> on this host end, and the account cannot be assigned again.
        </p>
        <Reason />
      </>
    ),
    action: "End the assignment",
    danger: true,
    submit: (value) => changeHost(host, "PATCH", "", { revoke_session_users: [userId], reason: reasonOf(value) }),
  });

export const SessionUsers = ({ host, directory }: { host: Host; directory: Directory }) => (
  <Section title="Session users" action={<Button onClick={() => assign(host, directory)}>Assign</Button>}>
    <Rows empty="Nobody has an account here. Everyone needs one to open a terminal, owners too.">
      {(host.session_users ?? []).map(({ user_id, os_user }) => (
        <Row
          key={user_id}
          title={
            <>
              <Name>{directory.name(user_id)}</Name>
              {!host.reported_session_users?.some((reported) => reported.os_user === os_user) && (
                <Badge tone="bad">No longer on the host</Badge>
              )}
            </>
          }
          about={<code>{os_user}</code>}
        >
          <Button onClick={() => unassign(host, user_id, directory.name(user_id))}>End</Button>
        </Row>
      ))}
    </Rows>
  </Section>
);

const lifetimes = [
  { id: "1", name: "In an hour" },
  { id: "8", name: "In 8 hours" },
  { id: "168", name: "In a week" },
  { id: "720", name: "In 30 days" },
];

const addGrant = (directory: Directory, host?: Host) =>
  ask({
    title: "Add a grant",
    body: (
      <>
        {!host && (
          <Choice
            {...{ label: "Host", name: "host", none: "Choose…" }}
            options={directory.hosts.filter(({ state }) => state !== "retired")}
          />
        )}
        <Choice
          {...{ label: "Person or group", name: "subject", none: "Choose…", value: host?.assigned_user_id }}
          options={[
            ...enabledPeople(directory),
            ...directory.groups.map(({ id, name }) => ({ id, name: `Group: ${name}` })),
          ]}
          hint="The host must also be assigned to the person, who needs a session user there."
        />
        <Choice label="Expires" name="hours" none="Never" options={lifetimes} optional />
        <Reason />
      </>
    ),
    action: "Grant",
    submit: (value) =>
      post("/grants", {
        subject_kind: directory.groups.some(({ id }) => id === value("subject")) ? "group" : "user",
        subject_id: value("subject"),
        target_kind: "host",
        target_id: host?.id ?? value("host"),
        capabilities: ["terminal"],
        reason: reasonOf(value),
        expires_at: value("hours") && new Date(Date.now() + Number(value("hours")) * 3_600_000).toISOString(),
      }),
  });

const Parties = ({ grant, directory }: { grant: Grant; directory: Directory }) => (
  <span>
    <Name>{directory.name(grant.subject_id)}</Name> on <Name>{directory.name(grant.target_id)}</Name>
  </span>
);

const revokeGrant = (grant: Grant, directory: Directory) =>
  ask({
    title: "Revoke this grant?",
    body: (
      <>
        <p>
          <Parties {...{ grant, directory }} />: the sessions that rest on it end at once.
        </p>
        <Reason />
      </>
    ),
    action: "Revoke",
    danger: true,
    submit: (value) => post(`/grants/${grant.id}/revoke`, { reason: reasonOf(value) }),
  });

/** The grants on one host, or on all. */
export function Grants({ host, directory }: { host?: Host; directory: Directory }) {
  const row = (grant: Grant) => (
    <Row
      key={grant.id}
      title={
        <>
          <Parties {...{ grant, directory }} />
          {grant.subject_kind === "group" && <Badge>Group</Badge>}
          {grant.expires_at && <Badge tone="warn">{until(grant.expires_at)} left</Badge>}
        </>
      }
      about={<Name>{grant.reason}</Name>}
    >
      <Button onClick={() => revokeGrant(grant, directory)}>Revoke</Button>
    </Row>
  );
  return (
    <Section title="Grants" action={<Button onClick={() => addGrant(directory, host)}>Add a grant</Button>}>
      <Await loaded={useLoad(() => list<Grant>("/grants"))}>
        {(grants) => (
          <Rows empty="There are no grants. Owners need none.">
            {grants.filter(({ target_id }) => !host || target_id === host.id).map(row)}
          </Rows>
        )}
      </Await>
    </Section>
  );
}
