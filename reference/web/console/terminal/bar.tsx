import { useEffect } from "preact/hooks";
import { get, me } from "../server.ts";
import { go, useLoad, useShared } from "../state.ts";
import type { Session } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Badge, Button, Name } from "../ui/parts.tsx";
import { Closing, labelOf, rename } from "../ui/session.tsx";
import { ends } from "../words/limits.ts";
import { useDeadline } from "./deadline.tsx";
import { copy, type Parts, paste } from "./setup.ts";

const phases = {
  connecting: <Badge tone="warn">Connecting</Badge>,
  attached: <Badge tone="good">Attached</Badge>,
  waiting: <Badge tone="warn">Reconnecting</Badge>,
  closing: <Badge tone="warn">Closing</Badge>,
  stopped: <Badge>Not attached</Badge>,
  ended: <Badge>Ended</Badge>,
};

export function Bar(parts: Parts) {
  const { connection } = parts;
  const { phase } = useShared(connection.status);
  const { host, profile, sessionId } = connection;
  const deadline = useDeadline(connection);
  const load = async () => (sessionId ? get<Session>(`/terminal/sessions/${sessionId}?with=limits`) : undefined);
  const session = useLoad(load, `${sessionId} ${phase === "attached"}`, 60_000).data;
  const label = sessionId && labelOf(session ?? { id: sessionId });
  // A tab in the background shows nothing else of a warning.
  const title = [deadline?.warn && "Ending", label, host?.name ?? "Terminal", "Bothy"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
    if (sessionId && location.hash === "#/terminal") go(`/terminal/${sessionId}`, "replaceState");
  }, [title, sessionId]);
  const close = () =>
    ask({
      title: "Close this session?",
      body: (
        <>
          {session ? (
            <Closing session={session} host={host?.name ?? ""} person={me().user.name} />
          ) : (
            <p>Everything that it runs is stopped.</p>
          )}
          <p>To leave it running, detach instead.</p>
        </>
      ),
      action: "Close the session",
      danger: true,
      submit: () => connection.close(),
    });
  return (
    <>
      <a href="#/hosts" aria-label="Hosts">
        <img src="icon.svg" alt="" />
      </a>
      <div class="subject">
        <h1>
          {session?.name && (
            <>
              <Name>{session.name}</Name> ·{" "}
            </>
          )}
          <Name>{host?.name ?? "Terminal"}</Name>
        </h1>
        {deadline && <p class="about">Ends {ends(deadline.inMs, deadline.reason)}</p>}
      </div>
      <span class="about wide">{profile}</span>
      <span class={phase === "attached" ? "wide" : ""}>{phases[phase]}</span>
      <div class="actions">
        <span class="about widest">Ctrl+Shift+M leaves the terminal</span>
        <Button onClick={() => copy(parts)}>Copy</Button>
        {phase === "attached" && <Button onClick={() => paste(parts)}>Paste</Button>}
        {phase === "attached" && session && (
          <span class="wide">
            <Button onClick={() => rename(session)}>Rename</Button>
          </span>
        )}
        {phase === "attached" && <Button onClick={() => go("/sessions")}>Detach</Button>}
        {host && sessionId && phase !== "closing" && phase !== "ended" && (
          <Button kind="danger" onClick={close}>
            Close
          </Button>
        )}
      </div>
    </>
  );
}
