import { go, useShared } from "../state.ts";
import { Button, Note } from "../ui/parts.tsx";
import type { Connection } from "./connection.ts";
import { EndWarning } from "./deadline.tsx";
import type { Parts } from "./setup.ts";

function amount(bytes: number): string {
  if (bytes < 1e3) return bytes === 1 ? "1 byte" : `${bytes} bytes`;
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

const HOLDS = {
  waited: "The connection was gone for a while, and what you typed may no longer be right.",
  in_doubt: "Some of your earlier input may have been lost. Check the command line before you go on.",
};

/** Input that is not on its way (RES-15 to RES-17). Its text is never shown, since it may be a password. */
function Waiting({ connection }: { connection: Connection }) {
  const { waiting, held } = useShared(connection.input);
  const count = waiting > 0 && `Waiting to be sent: ${amount(waiting)} of input.`;
  if (!held)
    return count ? (
      <Note>
        <p>{count}</p>
      </Note>
    ) : null;
  // No button takes the focus: the person may be typing, and an Enter would press it.
  return (
    <Note tone="bad">
      <p>
        {HOLDS[held]} {count}
      </p>
      {count && (
        <>
          <Button onClick={() => connection.release(false)}>Discard</Button>
          <Button onClick={() => connection.release(true)}>Send</Button>
        </>
      )}
      {!count && <Button onClick={() => connection.release(false)}>Continue</Button>}
    </Note>
  );
}

export function Notices({ screen, connection, hint }: Parts) {
  const { phase, text, tone } = useShared(connection.status);
  const [gap, hinted] = [useShared(screen.gap), useShared(hint)];
  useShared(screen.replays);
  // They keep clear of the command line, which the person has to check.
  const { cursorY } = screen.xterm.buffer.active;
  const floating = cursorY < screen.xterm.rows / 2 ? "notices above low" : "notices above";
  const over = phase === "stopped" || phase === "ended";
  const dismiss = (hide: () => void) => <Button onClick={hide}>Dismiss</Button>;
  return (
    <div class={over ? "notices below" : floating}>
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
      <Waiting connection={connection} />
      <EndWarning connection={connection} />
      {gap && (
        <Note tone="warn">
          <p>{gap}</p>
          {dismiss(() => screen.gap.set(""))}
        </Note>
      )}
      {hinted && (
        <Note tone="warn">
          <p>{hinted}</p>
          {dismiss(() => hint.set(""))}
        </Note>
      )}
    </div>
  );
}
