import { refusal } from "./errors.ts";
import { asSentence, sentences } from "./lookup.ts";

const phrase = sentences({
  user_disabled: "the person is disabled",
  capability_missing: "no grant",
  server_host_owner_only: "the server's machine is for owners only",
  not_host_assignee: "not the assignee",
  i6_holder_only: "the host holds another person's LLM login",
  no_session_user: "no session user",
  session_limit: "too many sessions are open",
  host_unavailable: "the host is not online",
  profile_unknown: "the host offers no profile that could run",
  host_locked: "the host is locked against this browser",
});

/** The obstacles that are about a person's rights. The others keep out whoever has them too. */
export const lasting = (obstacles: string[]) =>
  obstacles.filter((code) => !["session_limit", "host_unavailable", "profile_unknown", "host_locked"].includes(code));

/** The obstacles that letting the person in does not lift. */
export const barring = (obstacles: string[]) =>
  lasting(obstacles).filter((code) => !["capability_missing", "not_host_assignee", "no_session_user"].includes(code));

/** What cannot be lifted makes the rest beside the point. */
const foremost = (obstacles: string[]) =>
  [barring(obstacles), lasting(obstacles)].find(({ length }) => length) ?? obstacles;

/** For an owner, about anyone. */
export const listObstacles = (obstacles: string[]) =>
  asSentence(
    foremost(obstacles)
      .map((code) => phrase(code) ?? code)
      .join(", "),
  );

/** For the person whom they keep out. */
export const explainObstacles = (obstacles: string[]) =>
  foremost(obstacles)
    .map((code) => refusal(code) ?? listObstacles([code]))
    .join(" ");
