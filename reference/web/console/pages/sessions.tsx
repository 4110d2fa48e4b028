import { type Directory, loadDirectory } from "../directory.ts";
import { getPage, list, me, post } from "../server.ts";
import { useLoad } from "../state.ts";
import { attachTerminal } from "../terminal/page.tsx";
import type { KnownDevice, Session } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Await, Badge, Button, Heading, Name, Row, Rows, Section } from "../ui/parts.tsx";
import { Closing, From, labelOf, loadDevices, loadDevicesOf, rename } from "../ui/session.tsx";
import { explainEnd } from "../words/ends.ts";
import { ends } from "../words/limits.ts";
import { ago } from "../words/time.ts";

const PATH = "/terminal/sessions";

async function load() {
  const [directory, devices, ended, ...live] = await Promise.all([
    loadDirectory(),
    loadDevices(),
    getPage<Session>(PATH, { state: "closed", order: "desc", limit: "20", with: "limits" }),
    ...["opening", "active", "detached"].map((state) => list<Session>(PATH, { state, with: "limits" })),
  ]);
  // A session that changes its state between two requests is in both answers.
  const unique = new Map(live.flat().map((session) => [session.id, session]));
  return {
    directory,
    devices: [...devices, ...(await loadDevicesOf(ended.items))],
    ended: ended.items.sort((a, b) => Date.parse(b.closed_at ?? "") - Date.parse(a.closed_at ?? "")),
    live: [...unique.values()].sort((a, b) => b.id.localeCompare(a.id)),
  };
}

export const SessionsPage = () => (
  <Await loaded={useLoad(load)}>
    {({ directory, devices, live, ended }) => {
      const row = (session: Session) => <SessionRow key={session.id} {...{ session, directory, devices }} />;
      return (
        <>
          <Heading title="Sessions" />
          <Rows empty="No session is open.">{live.map(row)}</Rows>
          <Section title="Recently ended">
            <Rows empty="None has ended yet.">{ended.map(row)}</Rows>
          </Section>
        </>
      );
    }}
  </Await>
);

function timeLeft({ deadline }: Session): string {
  if (!deadline) return "";
  const { in_ms, reason, latest_in_ms, latest_reason } = deadline;
  const latest = reason === latest_reason ? "" : ` At the latest ${ends(latest_in_ms, latest_reason)}.`;
  return `Ends ${ends(in_ms, reason)}.${latest}`;
}

const close = (session: Session, host: string, person: string) =>
  ask({
    title: "Close this session?",
    subject: labelOf(session),
    body: <Closing {...{ session, host, person }} />,
    action: "Close the session",
    danger: true,
    submit: () => post(`${PATH}/${session.id}/close`, { reason: "from the console" }),
  });

const badges = {
  opening: <Badge tone="warn">Opening</Badge>,
  active: <Badge tone="good">Attached</Badge>,
  detached: <Badge tone="warn">Detached</Badge>,
  closed: null,
};

function SessionRow(props: { session: Session; directory: Directory; devices: KnownDevice[] }) {
  const { session, directory } = props;
  const { id, state, closed_at } = session;
  const [host, person] = [directory.name(session.host_id), directory.name(session.user_id)];
  const own = state !== "closed" && session.user_id === me().user.id;
  return (
    <Row
      title={
        <>
          <span>
            <Name>{labelOf(session)}</Name> · <Name>{host}</Name>
          </span>
          {badges[state]}
          <Badge>{session.profile}</Badge>
          {session.exec && <Badge>Command</Badge>}
        </>
      }
      about={
        <>
          <Name>{person}</Name>
          <From {...props} />,{" "}
          {closed_at
            ? `ended ${ago(closed_at)}. ${explainEnd(session)}`
            : `opened ${ago(session.opened_at)}. ${timeLeft(session)}`}
        </>
      }
    >
      {me().user.owner && <a href={`#/audit?session=${id}`}>History</a>}
      {own && <Button onClick={() => rename(session)}>Rename</Button>}
      {state !== "closed" && <Button onClick={() => close(session, host, person)}>Close</Button>}
      {own && session.exec !== "exec" && (
        <Button kind="primary" onClick={() => attachTerminal(id)}>
          Attach
        </Button>
      )}
    </Row>
  );
}
