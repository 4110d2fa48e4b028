import { useEffect } from "preact/hooks";
import { go, useShared } from "../state.ts";
import { ask } from "../ui/dialog.tsx";
import { Badge, Button, Name } from "../ui/parts.tsx";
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
        {phase === "attached" && <Button onClick={() => paste(parts)}>Paste</Button>}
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
