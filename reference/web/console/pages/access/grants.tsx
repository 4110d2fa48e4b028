import { type Directory, enabledPeople, type OnHost } from "../../directory.ts";
import { list, post, send } from "../../server.ts";
import { useLoad } from "../../state.ts";
import type { Grant, Host } from "../../types.ts";
import { ask } from "../../ui/dialog.tsx";
import { Ending } from "../../ui/ending.tsx";
import { Choice, Reason, reasonOf, type Values } from "../../ui/form.tsx";
import { Await, Badge, Button, Name, Row, Rows, Section } from "../../ui/parts.tsx";
import { until } from "../../words/time.ts";

export const loadGrants = () => list<Grant>("/grants");

const lifetimes = [
  { id: "1", name: "In an hour" },
  { id: "8", name: "In 8 hours" },
  { id: "168", name: "In a week" },
  { id: "720", name: "In 30 days" },
];

export const ExpiryField = () => <Choice label="Expires" name="hours" none="Never" options={lifetimes} optional />;

/** Makes a grant, with the reason and the expiry of a form. */
export const makeGrant = (parties: Partial<Pick<Grant, "subject_kind" | "subject_id" | "target_id">>, value: Values) =>
  post("/grants", {
    ...parties,
    target_kind: "host",
    capabilities: ["terminal"],
    reason: reasonOf(value),
    expires_at: value("hours") && new Date(Date.now() + Number(value("hours")) * 3_600_000).toISOString(),
  });

const addGrant = (directory: Directory, host?: Host) =>
  ask({
    title: "Add a grant",
    subject: host?.name,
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
          hint="A grant alone opens nothing. Let a person in, on the host's page, also does the rest."
        />
        <ExpiryField />
        <Reason />
      </>
    ),
    action: "Grant",
    submit(value) {
      const subject_id = value("subject");
      const subject_kind = directory.groups.some(({ id }) => id === subject_id) ? "group" : "user";
      return makeGrant({ subject_kind, subject_id, target_id: host?.id ?? value("host") }, value);
    },
  });

const Parties = ({ grant, directory }: { grant: Grant; directory: Directory }) => (
  <span>
    <Name>{directory.name(grant.subject_id)}</Name> on <Name>{directory.name(grant.target_id)}</Name>
  </span>
);

function revokeGrant(grant: Grant, directory: Directory) {
  const change = (value?: Values) =>
    ({ method: "POST", path: `/grants/${grant.id}/revoke`, body: { reason: reasonOf(value) } }) as const;
  return ask({
    title: "Revoke this grant?",
    body: (
      <>
        <p class="subject">
          <Parties {...{ grant, directory }} />
        </p>
        <Ending change={change()} />
        <Reason />
      </>
    ),
    action: "Revoke",
    danger: true,
    submit: (value) => send(change(value)),
  });
}

function GrantRow({ grant, directory }: { grant: Grant; directory: Directory }) {
  const retired = directory.hosts.some(({ id, state }) => id === grant.target_id && state === "retired");
  const disabled = directory.users.some(({ id, disabled }) => id === grant.subject_id && disabled);
  const idle = (retired && "the host is retired") || (disabled && "the person is disabled");
  return (
    <Row
      title={
        <>
          <Parties {...{ grant, directory }} />
          {grant.subject_kind === "group" && <Badge>Group</Badge>}
          {idle ? (
            <Badge tone="bad">No effect: {idle}</Badge>
          ) : (
            grant.expires_at && <Badge tone="warn">{until(grant.expires_at)} left</Badge>
          )}
        </>
      }
      about={<Name>{grant.reason}</Name>}
    >
      <Button onClick={() => revokeGrant(grant, directory)}>Revoke</Button>
    </Row>
  );
}

export const Grants = ({
  grants,
  directory,
  host,
  empty,
}: {
  grants: Grant[];
  directory: Directory;
  host?: Host;
  empty?: string;
}) => (
  <Section title="Grants" action={<Button onClick={() => addGrant(directory, host)}>Add a grant</Button>}>
    <Rows empty={empty ?? "There are no grants. Owners need none."}>
      {grants.map((grant) => (
        <GrantRow key={grant.id} {...{ grant, directory }} />
      ))}
    </Rows>
  </Section>
);

export const HostGrants = (props: OnHost) => (
  <Await loaded={useLoad(loadGrants)}>
    {(grants) => <Grants {...props} grants={grants.filter(({ target_id }) => target_id === props.host.id)} />}
  </Await>
);
