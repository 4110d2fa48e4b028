import { call, get, list } from "../server.ts";
import { useLoad } from "../state.ts";
import type { KnownDevice, Page, Session } from "../types.ts";
import { ago } from "../words/time.ts";
import { ask } from "./dialog.tsx";
import { Text } from "./form.tsx";
import { Name } from "./parts.tsx";

/** A session's name, or else the end of its ID, as the command line shows it. */
export const labelOf = ({ id, name }: Pick<Session, "id" | "name">) => name ?? `…${id.slice(-8)}`;

export const loadDevices = () => list<KnownDevice>("/devices");

/** The devices of at most 50 sessions (API-18), also those that have logged out since. */
export async function loadDevicesOf(sessions: Session[]): Promise<KnownDevice[]> {
  const query = new URLSearchParams([["all", "true"], ...sessions.map(({ device_id }) => ["match", device_id])]);
  return sessions.length ? (await get<Page<KnownDevice>>(`/devices?${query}`)).items : [];
}

/** The device that opened the session, or attached to it last. */
export function From({ session, devices }: { session: Session; devices?: KnownDevice[] }) {
  const name = devices?.find(({ id }) => id === session.device_id)?.name;
  return name ? (
    <>
      {" from "}
      <Name>{name}</Name>
    </>
  ) : null;
}

export const NameField = ({ value }: { value?: string }) => (
  <Text label="Name" name="name" value={value} hint="It tells your sessions apart. Owners can read it." optional />
);

export const rename = (session: Session) =>
  ask({
    title: "Name this session",
    subject: labelOf(session),
    body: <NameField value={session.name} />,
    action: "Save",
    submit: (value) => call("PUT", `/terminal/sessions/${session.id}/name`, { body: { name: value("name") } }),
  });

/** What a Close dialog says, so that it cannot be taken for that of another session on the host. */
export function Closing({ session, host, person }: { session: Session; host: string; person: string }) {
  const devices = useLoad(loadDevices, "", 0).data;
  return (
    <p>
      Everything that <Name>{labelOf(session)}</Name> runs on <Name>{host}</Name> is stopped. It was opened{" "}
      {ago(session.opened_at)}, and last used by <Name>{person}</Name>
      <From {...{ session, devices }} />.
    </p>
  );
}
