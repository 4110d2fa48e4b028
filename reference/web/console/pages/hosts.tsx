import { isConfirmed, loadAccess, loadDirectory, type OnHost } from "../directory.ts";
import { me } from "../server.ts";
import { useFilters, useLoad } from "../state.ts";
import type { Access, Host } from "../types.ts";
import { HostFingerprint } from "../ui/lock.tsx";
import { Await, Button, Heading, Name, Row, Rows, Section } from "../ui/parts.tsx";
import { matches, Search, viewOf } from "../ui/search.tsx";
import { explainObstacles, lasting, listObstacles } from "../words/obstacles.ts";
import { failsACheck, HostBadges } from "./host/badges.tsx";
import { OpenButton } from "./host/open.tsx";
import { addHost } from "./host/pairing.tsx";

const views = {
  all: { name: "All", has: () => true },
  mine: {
    name: "Those I may open",
    has: (host, own) => host.state !== "retired" && !!own && !lasting(own.obstacles).length,
  },
  online: { name: "Online", has: (host) => host.state === "active" && host.connected },
  offline: { name: "Offline", has: (host) => host.state === "active" && !host.connected },
  failing: { name: "With a failed check", has: (host) => host.state !== "retired" && failsACheck(host) },
  pairing: { name: "Being paired", has: ({ state }) => state === "pairing" || state === "confirming" },
  disabled: { name: "Disabled", has: ({ state }) => state === "disabled" },
} satisfies Record<string, View>;

interface View {
  name: string;
  has(host: Host, own?: Access): boolean;
}

export function HostsPage() {
  const [{ q, show }] = useFilters();
  const { owner } = me().user;
  return (
    <Await loaded={useLoad(() => Promise.all([loadDirectory(), loadAccess()]))}>
      {([directory, access]) => {
        const own = new Map(access.map((item) => [item.host_id, item]));
        const found = directory.hosts.filter(
          (host) =>
            viewOf<View>(views, show).has(host, own.get(host.id)) &&
            matches(q, host.name, directory.name(host.assigned_user_id)),
        );
        const rows = (retired: boolean) =>
          found
            .filter((host) => (host.state === "retired") === retired)
            .map((host) => <HostRow key={host.id} {...{ host, directory }} own={own.get(host.id)} />);
        const none = owner ? "There are no hosts yet. Add the first." : "An owner has yet to give you a host.";
        return (
          <>
            <Heading title="Hosts">{owner && <Button onClick={() => addHost(directory)}>Add a host</Button>}</Heading>
            <Search by={owner ? "Host, person" : "Host"} views={views} among={directory.hosts.length} />
            <Rows empty={q || show ? "No host in use matches." : none}>{rows(false)}</Rows>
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
}

/** Why Open is missing, unless the badges say so. */
function whyNot(host: Host, obstacles: string[] = []): string {
  const unsaid = obstacles.filter((code) => code !== "host_unavailable");
  if (host.state !== "active" || !unsaid.length) return "";
  return me().user.owner ? `You cannot open it. ${listObstacles(unsaid)}` : explainObstacles(unsaid);
}

const HostRow = ({ host, directory, own }: OnHost & { own?: Access }) => (
  <Row
    title={
      <>
        <a href={`#/hosts/${host.id}`}>
          <Name>{host.name}</Name>
        </a>
        <HostBadges {...{ host, directory }} />
      </>
    }
    about={whyNot(host, own?.obstacles) || (isConfirmed(host) && <HostFingerprint host={host} />)}
  >
    <OpenButton {...{ host, own }} />
  </Row>
);
