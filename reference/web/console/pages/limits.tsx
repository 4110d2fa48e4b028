import type { Directory } from "../directory.ts";
import { changeHost, get, me, previewHost } from "../server.ts";
import { useLoad } from "../state.ts";
import type { ChosenLimits, Host, HostLimits } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Check, Reason, reasonOf, Text, type Values } from "../ui/form.tsx";
import { Await, Button, Name, Note, Section } from "../ui/parts.tsx";
import { labelOf } from "../ui/session.tsx";
import { describeLimits, ends, formatDuration, parseDuration } from "../words/limits.ts";

interface Props {
  host: Host;
  directory: Directory;
}

export const loadLimits = (host: Host) => get<HostLimits>(`/hosts/${host.id}/limits`);

/** Changes a host, once the owner has seen whose sessions that would end (LIM-13). */
export async function changeOnceAgreed(
  { host, directory }: Props,
  method: "PATCH" | "PUT",
  route: string,
  body: object,
) {
  const { sessions, count } = await previewHost(host, method, route, body);
  const question = () =>
    ask({
      title: count === 1 ? "End this session?" : `End these ${count} sessions?`,
      body: (
        <ul>
          {sessions.map(({ deadline, ...session }) => (
            <li key={session.id}>
              <Name>{labelOf(session)}</Name> of <Name>{directory.name(session.user_id)}</Name> ends{" "}
              {deadline?.in_ms ? ends(deadline.in_ms, deadline.reason) : "at once"}.
            </li>
          ))}
        </ul>
      ),
      action: "Go on",
      danger: true,
    });
  if (count && !(await question())) throw new Error("nothing was changed");
  await changeHost(host, method, route, body);
}

const FIELDS = [
  ["idle_timeout_ms", "Idle limit"],
  ["detach_grace_ms", "Detach limit"],
  ["max_session_duration_ms", "Longest duration"],
] as const;

function chosenOf(value: Values, { ceilings }: HostLimits): ChosenLimits {
  const chosen: ChosenLimits = { output_counts: !!value("output_counts") };
  for (const [name, label] of FIELDS) {
    const typed = value(name);
    if (!typed) continue;
    const ms = parseDuration(typed);
    if (!ms || ms < 1000) throw new Error(`${label}: give a time of at least 1s, such as 90m, 12h or 7d`);
    if (ms > ceilings[name])
      throw new Error(`${label}: the server's operator allows at most ${formatDuration(ceilings[name])}`);
    chosen[name] = ms;
  }
  return chosen;
}

const edit = (props: Props, limits: HostLimits) =>
  ask({
    title: "Set the limits",
    body: (
      <>
        <p>They apply to running sessions too.</p>
        {FIELDS.map(([name, label]) => (
          <Text
            {...{ label, name }}
            key={name}
            value={formatDuration(Math.min(limits.chosen[name] ?? 0, limits.ceilings[name]))}
            hint={`Up to ${formatDuration(limits.ceilings[name])}. Empty means ${formatDuration(limits.defaults[name])}.`}
            optional
          />
        ))}
        <Check label="Output counts as activity" name="output_counts" value={limits.chosen.output_counts} />
        <Reason />
      </>
    ),
    action: "Save",
    submit: (value) =>
      changeOnceAgreed(props, "PUT", "/limits", { limits: chosenOf(value, limits), reason: reasonOf(value) }),
  });

const raise = ({ host }: Props, { ceilings }: HostLimits) =>
  ask({
    title: "Set this host up for long jobs?",
    body: (
      <>
        <p>Its limits become {describeLimits(ceilings)}. A forgotten shell then stays open that long too.</p>
        <Reason />
      </>
    ),
    action: "Raise the limits",
    submit: (value) => changeHost(host, "PUT", "/limits", { limits: ceilings, reason: reasonOf(value) }),
  });

export function Limits(props: Props) {
  const { host } = props;
  const loaded = useLoad(() => loadLimits(host), `${host.version} ${host.connected}`, 0);
  const current = loaded.data;
  const actions = current && me().user.owner && (
    <>
      <Button onClick={() => raise(props, current)}>For long jobs</Button>
      <Button onClick={() => edit(props, current)}>Set the limits</Button>
    </>
  );
  return (
    <Section title="Limits" action={actions}>
      <Await loaded={loaded}>
        {({ in_force, host_follows }) => (
          <div class="card stack">
            <p>A session may last {describeLimits(in_force)}.</p>
            {!host_follows && (
              <Note tone="warn">
                This host's bothy-host knows no limits of its own. Until it is upgraded, the idle and detach limits
                cannot exceed the defaults, and output does not count.
              </Note>
            )}
          </div>
        )}
      </Await>
    </Section>
  );
}
