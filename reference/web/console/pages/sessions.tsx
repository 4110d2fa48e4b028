import { type Directory, loadDirectory } from "../directory.ts";
import { getPage, list, me, post } from "../server.ts";
import { useLoad } from "../state.ts";
import { attachTerminal } from "../terminal/page.tsx";
import type { Session } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Await, Badge, Button, Heading, Name, Row, Rows, Section } from "../ui/parts.tsx";
import { explainEnd } from "../words/ends.ts";
import { ago, span } from "../words/time.ts";

const PATH = "/terminal/sessions";

async function load() {
  const [directory, ended, ...live] = await Promise.all([
    loadDirectory(),
    getPage<Session>(PATH, { state: "closed", order: "desc", limit: "20" }),
    ...["opening", "active", "detached"].map((state) => list<Session>(PATH, { state })),
  ]);
  // A session that changes its state between two requests is in both answers.
  const unique = new Map(live.flat().map((session) => [session.id, session]));
  return { directory, ended: ended.items, live: [...unique.values()].sort((a, b) => b.id.localeCompare(a.id)) };
}

export const SessionsPage = () => (
  <Await loaded={useLoad(load)}>
    {({ directory, live, ended }) => {
      const row = (session: Session) => <SessionRow key={session.id} {...{ session, directory }} />;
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

function timeLeft({ state, opened_at, detached_at = "" }: Session): string {
  const { max_session_duration_ms, detach_grace_ms, idle_timeout_ms } = me().limits;
  const left = Date.parse(opened_at) + max_session_duration_ms - Date.now();
  if (state !== "detached") return `Ends in ${span(left)}, or after ${span(idle_timeout_ms)} without input.`;
  return `Ends in ${span(Math.min(left, Date.parse(detached_at) + detach_grace_ms - Date.now()))} unless attached.`;
}

const close = (session: Session, host: string) =>
  ask({
    title: "Close this session?",
    body: (
      <p>
        Everything that it runs on <Name>{host}</Name> is stopped.
      </p>
    ),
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

function SessionRow({ session, directory }: { session: Session; directory: Directory }) {
  const { id, state, closed_at } = session;
  const host = directory.name(session.host_id);
  return (
    <Row
      title={
        <>
          <Name>{host}</Name>
          {badges[state]}
          <Badge>{session.profile}</Badge>
        </>
      }
      about={
        <>
          <Name>{directory.name(session.user_id)}</Name>,{" "}
          {closed_at
            ? `ended ${ago(closed_at)}. ${explainEnd(session)}`
            : `opened ${ago(session.opened_at)}. ${timeLeft(session)}`}
        </>
      }
    >
      {state !== "closed" && <Button onClick={() => close(session, host)}>Close</Button>}
      {state !== "closed" && session.user_id === me().user.id && (
        <Button kind="primary" onClick={() => attachTerminal(id)}>
          Attach
        </Button>
      )}
    </Row>
  );
}
