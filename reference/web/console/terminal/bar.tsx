import { useEffect, useState } from "preact/hooks";
import { go, useShared } from "../state.ts";
import { ask } from "../ui/dialog.tsx";
import { Badge, Button, Name, Note } from "../ui/parts.tsx";
import { amount } from "./backlog.ts";
import { copy, type Parts, paste } from "./setup.ts";

const phases = {
  connecting: <Badge tone="warn">Connecting</Badge>,
  attached: <Badge tone="good">Attached</Badge>,
  waiting: <Badge tone="warn">Reconnecting</Badge>,
  stopped: <Badge>Not attached</Badge>,
  ended: <Badge>Ended</Badge>,
};

export function Bar(parts: Parts) {
  const { connection } = parts;
  const { phase } = useShared(connection.status);
  const { host, profile, sessionId } = connection;
  useEffect(() => {
    document.title = `${host?.name ?? "Terminal"} · Bothy`;
    if (sessionId && location.hash === "#/terminal") go(`/terminal/${sessionId}`, "replaceState");
  }, [host?.name, sessionId]);
  const close = () =>
    ask({
      title: "Close this session?",
      body: <p>Everything that it runs is stopped. To leave it running, detach instead.</p>,
      action: "Close the session",
      danger: true,
      submit: () => connection.close(),
    });
  return (
    <>
      <a href="#/hosts" aria-label="Hosts">
        <img src="icon.svg" alt="" />
      </a>
      <h1>
        <Name>{host?.name ?? "Terminal"}</Name>
      </h1>
      <span class="about wide">{profile}</span>
      <span class={phase === "attached" ? "wide" : ""}>{phases[phase]}</span>
      <div class="actions">
        <span class="about widest">Ctrl+Shift+M leaves the terminal</span>
        <Button onClick={() => copy(parts)}>Copy</Button>
        {phase === "attached" && (
          <>
            <Button onClick={() => paste(parts)}>Paste</Button>
            <Button onClick={() => go("/sessions")}>Detach</Button>
            <Button kind="danger" onClick={close}>
              Close
            </Button>
          </>
        )}
      </div>
    </>
  );
}

export function Notices({ screen, connection, hint }: Parts) {
  const { phase, text, tone } = useShared(connection.status);
  const [skipped, hinted] = [useShared(screen.skipped), useShared(hint)];
  const [seen, setSeen] = useState(0);
  const over = phase === "stopped" || phase === "ended";
  const dismiss = (hide: () => void) => (
    <Button
      onClick={() => {
        hide();
        screen.xterm.focus();
      }}
    >
      Dismiss
    </Button>
  );
  return (
    <div class={over ? "notices below" : "notices above"}>
      {skipped > seen && (
        <Note tone="warn">
          <p>{amount(skipped - seen)} of output was skipped, as it came faster than it could be shown.</p>
          {dismiss(() => setSeen(skipped))}
        </Note>
      )}
      {hinted && (
        <Note tone="warn">
          <p>{hinted}</p>
          {dismiss(() => hint.set(""))}
        </Note>
      )}
      {text && (
        <Note tone={tone}>
          <p>{text}</p>
          {phase === "attached" && dismiss(() => connection.status.set({ phase }))}
          {over && <Button onClick={() => go("/hosts")}>Back to hosts</Button>}
          {phase === "stopped" && (
            <Button kind="primary" onClick={() => connection.connect()}>
              {connection.sessionId ? "Attach" : "Try again"}
            </Button>
          )}
        </Note>
      )}
    </div>
  );
}
