import { useState } from "preact/hooks";
import { type Directory, isConfirmed, loadAccess, loadDirectory, type OnHost } from "../../directory.ts";
import { useLoad } from "../../state.ts";
import type { Access, Host, User } from "../../types.ts";
import { Await, Badge, Button, Name, Row, Rows, Section } from "../../ui/parts.tsx";
import { FEW, matches, SearchField } from "../../ui/search.tsx";
import { barring, lasting, listObstacles } from "../../words/obstacles.ts";
import { letIn } from "./admit.tsx";

/** A person on a host. It is listed under the name of one of them, which leads to that one's page. */
interface Entry {
  host: Host;
  user: User;
  obstacles: string[];
  name: string;
  href: string;
}

const accountOf = ({ host, user }: Entry) => host.session_users?.find(({ user_id }) => user_id === user.id)?.os_user;

/** Whether somebody has begun to let the person in. */
const isMeant = (entry: Entry) =>
  !!accountOf(entry) ||
  entry.host.assigned_user_id === entry.user.id ||
  (!entry.user.owner && !entry.obstacles.includes("capability_missing"));

function EntryRow({ entry, directory }: { entry: Entry; directory: Directory }) {
  const { host, user, obstacles, name, href } = entry;
  const keptOut = lasting(obstacles).length > 0;
  const account = (
    <>
      As <code>{accountOf(entry)}</code>
      {user.owner && ", an owner"}
    </>
  );
  return (
    <Row
      title={
        <>
          <a href={href}>
            <Name>{name}</Name>
          </a>
          {keptOut && <Badge>Cannot open</Badge>}
          {!keptOut &&
            (obstacles.length ? <Badge tone="warn">Not just now</Badge> : <Badge tone="good">Can open</Badge>)}
        </>
      }
      about={obstacles.length ? listObstacles(obstacles) : account}
    >
      {keptOut && !barring(obstacles).length && (
        <Button onClick={() => letIn(directory, { host_id: host.id, user_id: user.id })}>Let in</Button>
      )}
    </Row>
  );
}

/** Those who are in come first, then those who are half way. The rest are folded away. */
function Entries({ entries, directory, empty }: { entries: Entry[]; directory: Directory; empty: string }) {
  const [query, setQuery] = useState("");
  const row = (entry: Entry) => <EntryRow key={entry.href} {...{ entry, directory }} />;
  const keptOut = ({ obstacles }: Entry) => Math.sign(lasting(obstacles).length);
  const meant = entries.filter(isMeant).sort((a, b) => keptOut(a) - keptOut(b));
  const rest = entries.filter((entry) => !isMeant(entry));
  return (
    <>
      <Rows empty={empty}>{meant.map(row)}</Rows>
      {rest.length > 0 && (
        <details>
          <summary>{rest.length === 1 ? "One other" : `${rest.length} others`}, and why not</summary>
          <div class="stack">
            {(rest.length > FEW || query) && <SearchField label="Search" value={query} onInput={setQuery} />}
            <Rows empty="None matches.">{rest.filter(({ name }) => matches(query, name)).map(row)}</Rows>
          </div>
        </details>
      )}
    </>
  );
}

const obstaclesBy = (key: "host_id" | "user_id", access: Access[]) =>
  new Map(access.map((item) => [item[key], item.obstacles]));

export function WhoCanOpen({ host, directory }: OnHost) {
  const loaded = useLoad(() => loadAccess({ host_id: host.id }), `${host.version} ${host.connected}`);
  const add = <Button onClick={() => letIn(directory, { host_id: host.id })}>Let a person in</Button>;
  return (
    <Section title="Who can open" action={add}>
      <Await loaded={loaded}>
        {(access) => {
          const verdicts = obstaclesBy("user_id", access);
          const entries = directory.users.flatMap((user) => {
            const obstacles = verdicts.get(user.id);
            return obstacles ? { host, user, obstacles, name: user.name, href: `#/people/${user.id}` } : [];
          });
          return <Entries {...{ entries, directory }} empty="Nobody has been let in, not even an owner." />;
        }}
      </Await>
    </Section>
  );
}

/** The hosts that a person can reach. */
export const Reach = ({ user }: { user: User }) => (
  <Await loaded={useLoad(() => Promise.all([loadDirectory(), loadAccess({ user_id: user.id })]))}>
    {([directory, access]) => {
      const verdicts = obstaclesBy("host_id", access);
      const entries = directory.hosts.filter(isConfirmed).flatMap((host) => {
        const obstacles = verdicts.get(host.id);
        return obstacles ? { host, user, obstacles, name: host.name, href: `#/hosts/${host.id}` } : [];
      });
      const add = <Button onClick={() => letIn(directory, { user_id: user.id })}>Let in on a host</Button>;
      return (
        <Section title="Hosts" action={!user.disabled && add}>
          <Entries {...{ entries, directory }} empty="This person has not been let in anywhere." />
        </Section>
      );
    }}
  </Await>
);
