import { type Directory, loadDirectory } from "../directory.ts";
import { changeHost, get, hostChange, me } from "../server.ts";
import { useLoad } from "../state.ts";
import type { Host } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { sendOnceAgreed } from "../ui/ending.tsx";
import { Reason, reasonOf, Text } from "../ui/form.tsx";
import { HostFingerprint } from "../ui/lock.tsx";
import { Await, Badge, Button, Fact, Heading, Name, Note, Row, Rows, Section } from "../ui/parts.tsx";
import { finding } from "../words/doctor.ts";
import { ago } from "../words/time.ts";
import { Grants, SessionUsers } from "./access.tsx";
import { HostBadges, llmLogins, OpenButton } from "./hosts.tsx";
import { Limits } from "./limits.tsx";
import { AssigneeField, LLMFields, llmOf, Pairing, pairAgain } from "./pairing.tsx";

interface Props {
  host: Host;
  directory: Directory;
}

export function HostPage({ id }: { id: string }) {
  const directory = useLoad(loadDirectory, "", 30_000).data;
  const loaded = useLoad(() => get<Host>(`/hosts/${id}`), "", 2000);
  return <Await loaded={loaded}>{(host) => directory && <Details {...{ host, directory }} />}</Await>;
}

function Details(props: Props) {
  const { host } = props;
  const pairing = host.state === "pairing" || host.state === "confirming";
  const manage = me().user.owner && host.state !== "retired";
  return (
    <>
      <Heading title={host.name}>
        <OpenButton host={host} />
      </Heading>
      <div class="badges">
        <HostBadges {...props} />
      </div>
      {host.disabled_reason === "duplicate_connection" && (
        <Note tone="bad">Two machines used this host's keys at once. Find the copy, then pair the host again.</Note>
      )}
      {pairing ? manage && <Pairing {...props} /> : <Facts {...props} />}
      {host.doctor.length > 0 && <Doctor {...props} />}
      {!pairing && host.state !== "retired" && <Limits host={host} />}
      {manage && !pairing && <SessionUsers {...props} />}
      {manage && !pairing && <Grants {...props} />}
      {manage && <Manage {...props} />}
    </>
  );
}

const Facts = ({ host, directory }: Props) => (
  <dl class="card facts">
    <Fact label="Fingerprint">
      <HostFingerprint host={host} />
    </Fact>
    <Fact label="LLM login">
      {llmLogins[host.llm_credentials]}
      {host.credential_holder_id && ", held by "}
      <Name>{directory.name(host.credential_holder_id)}</Name>
    </Fact>
    <Fact label="Profiles">
      <Name>{host.profiles.map(({ name, display_name }) => display_name || name).join(", ")}</Name>
    </Fact>
    <Fact label="System">
      <Name>{host.os_version ?? host.platform}</Name>, bothy-host {host.host_version}
    </Fact>
    {host.require_local_confirm && <Fact label="Opening">Someone at the host has to agree each time</Fact>}
    {!host.connected && host.last_seen_at && <Fact label="Last seen">{ago(host.last_seen_at)}</Fact>}
  </dl>
);

function Doctor({ host, directory }: Props) {
  const noted = host.doctor.filter(({ ok, code }) => !ok || code).sort((a, b) => Number(a.ok) - Number(b.ok));
  // Several checks may say the same.
  const findings = [...new Map(noted.map((f) => [`${f.ok} ${f.code ?? f.check} ${f.session_user}`, f])).values()];
  const concerned = (account: string) => {
    const person = host.session_users?.find(({ os_user }) => os_user === account)?.user_id;
    return (
      <p>
        Concerns {person ? <Name>{directory.name(person)}</Name> : "nobody who is assigned"}, account{" "}
        <code>{account}</code>
      </p>
    );
  };
  return (
    <Section title="Doctor">
      <Rows empty="Every check passes.">
        {findings.map(({ check, ok, code, session_user }) => (
          <Row
            key={`${check} ${code} ${session_user}`}
            title={finding(code) ?? code ?? check}
            about={
              <>
                {session_user && concerned(session_user)}
                <code>{code ?? check}</code>
              </>
            }
          >
            <Badge tone={ok ? "warn" : "bad"}>{ok ? "Warning" : "Fails"}</Badge>
          </Row>
        ))}
      </Rows>
      {findings.length > 0 && (
        <p class="about">
          On the host, <code>bothy-host doctor</code> names the paths and says how to mend each.
        </p>
      )}
    </Section>
  );
}

const edit = ({ host, directory }: Props) =>
  ask({
    title: "Edit the host",
    body: (
      <>
        <Text label="Name" name="name" value={host.name} />
        <AssigneeField directory={directory} value={host.assigned_user_id} />
        <Reason />
      </>
    ),
    action: "Save",
    submit(value) {
      const assignee = value("assignee");
      const change = assignee ? { assigned_user_id: assignee } : { clear_assigned_user: true };
      return sendOnceAgreed(hostChange(host, "PATCH", "", { ...change, name: value("name"), reason: reasonOf(value) }));
    },
  });

const declare = (props: Props) =>
  ask({
    title: "Declare the LLM login",
    body: (
      <>
        <LLMFields {...props} />
        <Reason />
      </>
    ),
    action: "Save",
    submit: (value) => changeHost(props.host, "PUT", "/llm-credentials", { ...llmOf(value), reason: reasonOf(value) }),
  });

const transitions = {
  active: ["Enable", "It takes sessions again."],
  disabled: ["Disable", "Its sessions end, and none opens until it is enabled."],
  retired: ["Retire", "Its sessions end, and it can never be used again."],
} as const;

function StateButton({ host, state }: { host: Host; state: keyof typeof transitions }) {
  const [action, effect] = transitions[state];
  const change = () =>
    ask({
      title: `${action} this host?`,
      body: (
        <>
          <p>{effect}</p>
          <Reason />
        </>
      ),
      action,
      danger: state !== "active",
      submit: (value) => changeHost(host, "POST", "/state", { state, reason: reasonOf(value) }),
    });
  return (
    <Button kind={state === "retired" ? "danger" : undefined} onClick={change}>
      {action}
    </Button>
  );
}

function Manage(props: Props) {
  const { host } = props;
  const confirmed = host.state === "active" || host.state === "disabled";
  return (
    <Section title="Manage">
      <div class="actions start">
        <Button onClick={() => edit(props)}>Edit</Button>
        {confirmed && <Button onClick={() => declare(props)}>Declare the LLM login</Button>}
        {host.state !== "pairing" && <Button onClick={() => pairAgain(host)}>Pair again</Button>}
        {confirmed && <StateButton host={host} state={host.state === "active" ? "disabled" : "active"} />}
        <StateButton host={host} state="retired" />
      </div>
    </Section>
  );
}
