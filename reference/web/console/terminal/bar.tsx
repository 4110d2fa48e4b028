import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { get, me } from "../server.ts";
import { go, useLoad, useShared } from "../state.ts";
import type { Session } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Badge, Button, Name } from "../ui/parts.tsx";
import { Closing, labelOf, rename } from "../ui/session.tsx";
import { ends } from "../words/limits.ts";
import { mayAskToNotify } from "./attention.ts";
import { useDeadline } from "./deadline.tsx";
import { Find } from "./find.tsx";
import { copy, type Parts, paste } from "./setup.ts";

const phases = {
  connecting: <Badge tone="warn">Connecting</Badge>,
  attached: <Badge tone="good">Attached</Badge>,
  waiting: <Badge tone="warn">Reconnecting</Badge>,
  closing: <Badge tone="warn">Closing</Badge>,
  stopped: <Badge>Not attached</Badge>,
  ended: <Badge>Ended</Badge>,
};

const joined = (...words: (string | false | undefined)[]) => words.filter(Boolean).join(" · ");

function Copy(parts: Parts) {
  const copies = useShared(parts.copies);
  const [told, setTold] = useState(copies);
  useEffect(() => {
    const timer = setTimeout(() => setTold(copies), 2000);
    return () => clearTimeout(timer);
  }, [copies]);
  return (
    <button type="button" class="copy" aria-live="polite" onClick={() => copy(parts)}>
      {copies === told ? "Copy" : "Copied"}
    </button>
  );
}

/** A browser asks for the permission only after a click. */
function AllowNotifications({ hint }: Parts) {
  const [offered, setOffered] = useState(mayAskToNotify);
  const allow = async () => {
    const answer = await Notification.requestPermission();
    setOffered(mayAskToNotify());
    if (answer === "denied") hint.set("The browser blocks notifications. A bell in the tab's title marks a call.");
  };
  return offered ? <Button onClick={allow}>Notify me</Button> : null;
}

export function Bar(parts: Parts) {
  const { connection, finding } = parts;
  const { attention } = parts.screen;
  const { phase } = useShared(connection.status);
  const { host, profile, sessionId } = connection;
  const deadline = useDeadline(connection);
  const load = async () => (sessionId ? get<Session>(`/terminal/sessions/${sessionId}?with=limits`) : undefined);
  const session = useLoad(load, `${sessionId} ${phase === "attached"}`, 60_000).data;
  const label = sessionId && labelOf(session ?? { id: sessionId });
  const end = deadline && `Ends ${ends(deadline.inMs, deadline.reason)}`;
  const [programTitle, called] = [useShared(attention.title), useShared(attention.called)];
  // A tab in the background shows nothing else of a warning, an end or a call.
  const news = phase === "ended" ? "Ended" : deadline?.warn && "Ending";
  const title = `${called ? "🔔 " : ""}${joined(news, label, phase !== "ended" && programTitle, host?.name ?? "Terminal", "Bothy")}`;
  // Other effects wait for a timer, which is slow in the background.
  useLayoutEffect(() => {
    document.title = title;
    attention.sender = joined(label, host?.name);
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
  if (useShared(finding)) return <Find {...parts} />;
  return (
    <>
      <a href="#/hosts" aria-label="Hosts">
        <img src="icon.svg" alt="" />
      </a>
      <div class="which">
        <h1>
          {label && (
            <>
              <Name>{label}</Name>
              <span class="wide"> · </span>
            </>
          )}
          <Name>{host?.name ?? "Terminal"}</Name>
        </h1>
        {end && <p class="about wide">{end}</p>}
      </div>
      <span class="about wide">{profile}</span>
      <span class={phase === "attached" ? "wide" : ""}>{phases[phase]}</span>
      <div class="actions">
        <span class="about widest">Ctrl+Shift+M leaves the terminal</span>
        <Copy {...parts} />
        {phase === "attached" && <Button onClick={() => paste(parts)}>Paste</Button>}
        <button type="button" class="narrow" popovertarget="more">
          More
        </button>
        <div id="more" popover="auto" onClickCapture={(event) => event.currentTarget.hidePopover()}>
          {end && <p class="about end">{end}</p>}
          <Button onClick={() => finding.set(true)}>Find</Button>
          {phase === "attached" && <AllowNotifications {...parts} />}
          {phase === "attached" && session && <Button onClick={() => rename(session)}>Rename</Button>}
          {(phase === "attached" || phase === "waiting") && <Button onClick={() => go("/sessions")}>Detach</Button>}
          {host && sessionId && phase !== "closing" && phase !== "ended" && (
            <Button kind="danger" onClick={close}>
              Close
            </Button>
          )}
        </div>
      </div>
    </>
  );
}
