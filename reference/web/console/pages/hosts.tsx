import { useState } from "preact/hooks";
import { type Directory, loadDirectory } from "../directory.ts";
import { me } from "../server.ts";
import { useLoad } from "../state.ts";
import { openTerminal } from "../terminal/page.tsx";
import type { Host } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Choice } from "../ui/form.tsx";
import { HostFingerprint, LockBadge } from "../ui/lock.tsx";
import { Await, Badge, Button, Heading, Name, Row, Rows, Section, type Tone } from "../ui/parts.tsx";
import { NameField } from "../ui/session.tsx";
import { addHost } from "./pairing.tsx";

export const HostsPage = () => (
  <Await loaded={useLoad(loadDirectory)}>
    {(directory) => {
      const { owner } = me().user;
      const rows = (retired: boolean) =>
        directory.hosts
          .filter((host) => (host.state === "retired") === retired)
          .map((host) => <HostRow key={host.id} {...{ host, directory }} />);
      const empty = owner ? "There are no hosts yet. Add the first." : "An owner has yet to give you a host.";
      return (
        <>
          <Heading title="Hosts">{owner && <Button onClick={() => addHost(directory)}>Add a host</Button>}</Heading>
          <Rows empty={empty}>{rows(false)}</Rows>
          {rows(true).length > 0 && (
            <Section title="Retired">
              <Rows empty="">{rows(true)}</Rows>
            </Section>
          )}
        </>
      );
    }}
  </Await>
);

const HostRow = ({ host, directory }: { host: Host; directory: Directory }) => (
  <Row
    title={
      <>
        <a href={`#/hosts/${host.id}`}>
          <Name>{host.name}</Name>
        </a>
        <HostBadges {...{ host, directory }} />
      </>
    }
    about={host.key_fingerprint && host.state !== "confirming" && <HostFingerprint host={host} />}
  >
    <OpenButton host={host} />
  </Row>
);

function stateOf(host: Host): [Tone, string] {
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

export function HostBadges({ host, directory }: { host: Host; directory: Directory }) {
  const [tone, state] = stateOf(host);
  const confirmed = host.state === "active" || host.state === "disabled";
  return (
    <>
      <Badge tone={tone}>{state}</Badge>
      {confirmed && <Badge>{llmLogins[host.llm_credentials]}</Badge>}
      {(host.declared_server_host || host.reported_is_server_host) && <Badge>Server's machine</Badge>}
      {host.assigned_user_id && (
        <Badge>
          Assigned to <Name>{directory.name(host.assigned_user_id)}</Name>
        </Badge>
      )}
      <LockBadge host={host} />
      {host.doctor.some((finding) => !finding.ok) && <Badge tone="bad">A check fails</Badge>}
    </>
  );
}

export const OpenButton = ({ host }: { host: Host }) =>
  host.state === "active" && host.connected ? (
    <Button kind="primary" onClick={() => open(host)}>
      Open
    </Button>
  ) : null;

function open(host: Host): void {
  const [only, ...more] = host.profiles;
  if (only && !more.length && only.kind !== "claude") {
    openTerminal({ host, profile: only.name });
    return;
  }
  ask({
    title: "Open a terminal",
    body: <ProfileFields host={host} />,
    action: "Open",
    submit(value) {
      const workdir = value("workdir");
      const workdirIndex = workdir ? Number(workdir) : undefined;
      openTerminal({ host, profile: value("profile") ?? "", workdirIndex, name: value("name") });
    },
  });
}

function ProfileFields({ host }: { host: Host }) {
  const [first] = host.profiles.filter(({ name }) => name === "shell").concat(host.profiles);
  const [profile, setProfile] = useState(first?.name);
  const account = host.session_users?.find(({ user_id }) => user_id === me().user.id)?.os_user;
  const workdirs = host.reported_session_users?.find(({ os_user }) => os_user === account)?.workdirs ?? [];
  const profiles = host.profiles.map(({ name, display_name }) => ({ id: name, name: display_name || name }));
  return (
    <>
      <Choice label="Profile" name="profile" value={profile} options={profiles} onChange={setProfile} />
      {host.profiles.find(({ name }) => name === profile)?.kind === "claude" && (
        <Choice
          label="Working directory"
          name="workdir"
          options={workdirs.map((name, index) => ({ id: `${index}`, name }))}
          hint={!workdirs.length && "The host lists none for you."}
        />
      )}
      <NameField />
    </>
  );
}
