import { useEffect, useState } from "preact/hooks";
import { stepUp } from "../server.ts";
import { useShared } from "../state.ts";
import { Button, Note, Problem } from "../ui/parts.tsx";
import { ends } from "../words/limits.ts";
import type { Connection } from "./connection.ts";

/** The deadline as of now. Keys move it without a word from the session, so it is read again every few seconds. */
export function useDeadline(connection: Connection) {
  const [, render] = useState(0);
  useShared(connection.deadlineNews);
  useEffect(() => {
    const timer = setInterval(() => render((count) => count + 1), 5000);
    return () => clearInterval(timer);
  }, []);
  return connection.deadline;
}

/** LIM-10. A warning that was dismissed comes back for the last minute. */
export function EndWarning({ connection }: { connection: Connection }) {
  const deadline = useDeadline(connection);
  const [dismissed, setDismissed] = useState("");
  const [error, setError] = useState<unknown>(undefined);
  const warning = deadline?.warn ? `${deadline.reason} ${deadline.inMs < 60_000}` : "";
  useEffect(() => {
    setDismissed("");
    setError(undefined);
  }, [warning]);
  if (!deadline || !warning || warning === dismissed) return null;
  const extend = () => stepUp().then(() => connection.refreshDeadline(), setError);
  return (
    <>
      <Note tone="warn">
        <p>
          This session ends {ends(deadline.inMs, deadline.reason)}.
          {deadline.reason === "idle_timeout" && " Any key keeps it."}
        </p>
        {deadline.reason === "session_revoked" && <Button onClick={extend}>Stay logged in</Button>}
        <Button onClick={() => setDismissed(warning)}>Dismiss</Button>
      </Note>
      <Problem error={error} />
    </>
  );
}
