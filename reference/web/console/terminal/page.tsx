import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { go } from "../state.ts";
import { Bar } from "./bar.tsx";
import type { Opening } from "./connection.ts";
import { KeyRow } from "./keys.tsx";
import { Notices } from "./notices.tsx";
import { type Parts, setUp } from "./setup.ts";

/** What a button has asked for. It is not in the URL, so that no link can open a terminal. */
let asked: Opening | string | undefined;

export function openTerminal(opening: Opening): void {
  asked = opening;
  go("/terminal");
}

export function attachTerminal(sessionId: string): void {
  asked = sessionId;
  go(`/terminal/${sessionId}`);
}

export function TerminalPage({ sessionId }: { sessionId?: string }) {
  const page = useRef<HTMLElement>(null);
  const element = useRef<HTMLDivElement>(null);
  const [parts, setParts] = useState<Parts | undefined>(undefined);
  // The URL gains the ID of a session that was opened here. Any other ID starts afresh.
  const subject = useRef(sessionId);
  if (sessionId !== parts?.connection.sessionId && sessionId) subject.current = sessionId;

  useLayoutEffect(() => {
    const [target, connect] = [asked ?? sessionId, !!asked];
    asked = undefined;
    if (!target || !element.current) return go("/hosts", "replaceState");
    const stop = new AbortController();
    // A phone's keyboard covers the window rather than shrinking it.
    const fill = () =>
      page.current?.style.setProperty("height", `${(visualViewport?.height ?? 0) * (visualViewport?.scale ?? 1)}px`);
    visualViewport?.addEventListener("resize", fill, stop);
    const made = setUp(element.current, target, stop.signal);
    setParts(made);
    if (connect) made.connection.connect();
    else made.connection.lookUp();
    return () => stop.abort();
  }, [subject.current]);

  // No button keeps the focus, so keys go on to the program, and a dialog gives the focus back to the terminal.
  // A finger leaves the focus where it is, since a move would bring up the phone's keyboard or put it away.
  const buttonOf = (event: Event) => (event.target as Element).closest("button");
  const keepFocus = (event: MouseEvent) => buttonOf(event) && event.preventDefault();
  const returnFocus = (event: MouseEvent) => {
    const forTerminal = buttonOf(event)?.matches(":not(search *, [popovertarget])");
    const byFinger = event.detail > 0 && matchMedia("(pointer: coarse)").matches;
    if (forTerminal && !byFinger) parts?.screen.xterm.focus();
  };

  return (
    <main class="terminal-page" ref={page} onMouseDownCapture={keepFocus} onClickCapture={returnFocus}>
      <header class="bar">{parts && <Bar key={subject.current} {...parts} />}</header>
      <div class="screen">
        <div ref={element} />
      </div>
      {parts && <Notices key={subject.current} {...parts} />}
      {parts && <KeyRow {...parts} />}
    </main>
  );
}
