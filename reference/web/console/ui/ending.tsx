import { type Directory, loadDirectory } from "../directory.ts";
import { type Change, get, preview, send } from "../server.ts";
import { useLoad } from "../state.ts";
import type { Host, Preview, Session } from "../types.ts";
import { ends } from "../words/limits.ts";
import { ask } from "./dialog.tsx";
import { Name, Note, Problem } from "./parts.tsx";
import { labelOf } from "./session.tsx";

const MAX_LISTED = 10;

const List = ({ sessions, count, directory }: Preview & { directory: Directory }) => (
  <ul class="bullets">
    {sessions.slice(0, MAX_LISTED).map(({ deadline, ...session }) => (
      <li key={session.id}>
        The session <Name>{labelOf(session)}</Name> of <Name>{directory.name(session.user_id)}</Name> on{" "}
        <Name>{directory.name(session.host_id)}</Name> ends{" "}
        {deadline?.in_ms ? ends(deadline.in_ms, deadline.reason) : "at once"}.
      </li>
    ))}
    {count > MAX_LISTED && <li>{count - MAX_LISTED} more end too.</li>}
  </ul>
);

/** Says in a dialog whose sessions its change would end. */
export function Ending({ change }: { change: Change }) {
  const { data, error } = useLoad(async () => {
    // Only the change itself should meet a conflict, since that is reported once.
    const host = change.host && (await get<Host>(`/hosts/${change.host.id}`));
    return Promise.all([preview({ ...change, host }), loadDirectory()]);
  });
  if (!data) return error ? <Problem error={error} /> : <Note>Looking for sessions that would end…</Note>;
  const [ending, directory] = data;
  return ending.count ? (
    <Note tone="warn">
      <List {...ending} directory={directory} />
    </Note>
  ) : (
    <Note>No running session ends.</Note>
  );
}

/** Sends what a form has made. If that would end sessions, it first says whose, and asks. */
export async function sendOnceAgreed(...changes: Change[]): Promise<void> {
  const sessions: Session[] = [];
  let count = 0;
  for (const change of changes) {
    const ending = await preview(change);
    sessions.push(...ending.sessions);
    count += ending.count;
  }
  const question = async () =>
    ask({
      title: count === 1 ? "End this session?" : `End these ${count} sessions?`,
      body: <List {...{ sessions, count }} directory={await loadDirectory()} />,
      action: "Go on",
      danger: true,
    });
  if (count && !(await question())) throw new Error("nothing was changed");
  for (const change of changes) await send(change);
}
