import { isConfirmed, loadAccess, loadDirectory, type OnHost, personName } from "../directory.ts";
import { get, me } from "../server.ts";
import { useLoad } from "../state.ts";
import type { Access, Host } from "../types.ts";
import { HostFingerprint } from "../ui/lock.tsx";
import { Await, Button, Fact, Heading, Name, Note } from "../ui/parts.tsx";
import { explainObstacles } from "../words/obstacles.ts";
import { ago } from "../words/time.ts";
import { letIn } from "./access/admit.tsx";
import { HostGrants } from "./access/grants.tsx";
import { WhoCanOpen } from "./access/reach.tsx";
import { SessionUsers } from "./access/session-users.tsx";
import { HostBadges, leftAfterFailing, llmLogins } from "./host/badges.tsx";
import { Doctor } from "./host/doctor.tsx";
import { Limits } from "./host/limits.tsx";
import { Manage } from "./host/manage.tsx";
import { OpenButton } from "./host/open.tsx";
import { Pairing } from "./host/pairing.tsx";

const load = (id: string) =>
  Promise.all([get<Host>(`/hosts/${id}`), loadAccess({ host_id: id, user_id: me().user.id })]);

export function HostPage({ id }: { id: string }) {
  const names = useLoad(loadDirectory, "", 30_000);
  const { data, error = names.error } = useLoad(() => load(id), "", 2000);
  return (
    <Await loaded={{ error, data: data && names.data && ([...data, names.data] as const) }}>
      {([host, [own], directory]) => <Details {...{ host, directory, own }} />}
    </Await>
  );
}

function Details({ own, ...props }: OnHost & { own?: Access }) {
  const { host } = props;
  const pairing = host.state === "pairing" || host.state === "confirming";
  const manage = me().user.owner && host.state !== "retired";
  return (
    <>
      <Heading title={host.name}>
        {me().user.owner && (
          <a class="aside" href={`#/audit?host=${host.id}`}>
            History
          </a>
        )}
        <OpenButton {...{ host, own }} />
      </Heading>
      <div class="badges">
        <HostBadges {...props} />
      </div>
      <Trouble {...props} own={own} />
      {pairing ? manage && <Pairing {...props} /> : <Facts {...props} />}
      {manage && !pairing && <WhoCanOpen {...props} />}
      {host.doctor.length > 0 && <Doctor {...props} />}
      {isConfirmed(host) && <Limits host={host} />}
      {manage && !pairing && <SessionUsers {...props} />}
      {manage && !pairing && <HostGrants {...props} />}
      {manage && <Manage {...props} />}
    </>
  );
}

/** Why the host cannot be opened, and what would help. */
function Trouble({ host, directory, own }: OnHost & { own?: Access }) {
  if (host.disabled_reason === "duplicate_connection")
    return <Note tone="bad">Two machines used this host's keys at once. Find the copy, then pair the host again.</Note>;
  if (leftAfterFailing(host)) {
    return (
      <Note tone="bad">
        The host reported a failed check, and has been offline since. A host that refuses to start does not try again.
        Its operator has to mend what Doctor lists below, and then start <code>bothy-host</code>.
      </Note>
    );
  }
  if (me().user.owner && own && `${own.obstacles}` === "no_session_user") {
    return (
      <Note>
        <div class="heading">
          To open a terminal here yourself, you need a session user.
          <Button onClick={() => letIn(directory, own)}>Let me in</Button>
        </div>
      </Note>
    );
  }
  if (host.state === "active")
    return own?.obstacles.length ? <Note tone="warn">{explainObstacles(own.obstacles)}</Note> : null;
  if (host.state === "retired")
    return <Note>This host is retired for good. Its grants and session users let nobody in.</Note>;
  return me().user.owner ? null : <Note>No terminal opens here until an owner has made the host active.</Note>;
}

const Facts = ({ host, directory }: OnHost) => (
  <dl class="card facts">
    <Fact label="Fingerprint">
      <HostFingerprint host={host} />
    </Fact>
    <Fact label="LLM login">
      {llmLogins[host.llm_credentials]}
      {host.credential_holder_id && (
        <>
          , held by <Name>{personName(directory, host.credential_holder_id)}</Name>
        </>
      )}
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
