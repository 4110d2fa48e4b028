import { changeHost, get, hostChange, me } from "../../server.ts";
import { useLoad } from "../../state.ts";
import type { ChosenLimits, Host, HostLimits } from "../../types.ts";
import { ask } from "../../ui/dialog.tsx";
import { sendOnceAgreed } from "../../ui/ending.tsx";
import { Check, changed, Reason, reasonOf, Text, type Values } from "../../ui/form.tsx";
import { Await, Button, Note, Section } from "../../ui/parts.tsx";
import { describeLimits, ENDS_WITH_LOGIN, formatDuration, parseDuration } from "../../words/limits.ts";

export const loadLimits = (host: Host) => get<HostLimits>(`/hosts/${host.id}/limits`);

const FIELDS = [
  ["idle_timeout_ms", "Idle limit"],
  ["detach_grace_ms", "Detach limit"],
  ["max_session_duration_ms", "Longest duration"],
] as const;

function chosenOf(value: Values, { ceilings }: HostLimits): ChosenLimits {
  const chosen: ChosenLimits = { output_counts: !!value("output_counts") };
  for (const [name, label] of FIELDS) {
    const typed = value(name);
    chosen[name] = undefined;
    if (!typed) continue;
    const ms = parseDuration(typed);
    if (!ms || ms < 1000) throw new Error(`${label}: give a time of at least 1s, such as 90m, 12h or 7d`);
    if (ms > ceilings[name])
      throw new Error(`${label}: the server's operator allows at most ${formatDuration(ceilings[name])}`);
    chosen[name] = ms;
  }
  return chosen;
}

const edit = (host: Host, limits: HostLimits) =>
  ask({
    title: "Set the limits",
    subject: host.name,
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
    async submit(value) {
      const members = changed({ output_counts: false, ...limits.chosen }, chosenOf(value, limits));
      if (!members) return;
      // The route replaces all limits, so those that were left alone are read anew.
      const body = { limits: { ...(await loadLimits(host)).chosen, ...members }, reason: reasonOf(value) };
      await sendOnceAgreed(hostChange(host, "PUT", "/limits", body));
    },
  });

const raise = (host: Host, { ceilings }: HostLimits) =>
  ask({
    title: "Set this host up for long jobs?",
    subject: host.name,
    body: (
      <>
        <p>Its limits become {describeLimits(ceilings)}. A forgotten shell then stays open that long too.</p>
        <p>{ENDS_WITH_LOGIN}</p>
        <Reason />
      </>
    ),
    action: "Raise the limits",
    submit: (value) => changeHost(host, "PUT", "/limits", { limits: ceilings, reason: reasonOf(value) }),
  });

export function Limits({ host }: { host: Host }) {
  const loaded = useLoad(() => loadLimits(host), `${host.version} ${host.connected}`, 0);
  const current = loaded.data;
  const actions = current && me().user.owner && (
    <>
      <Button onClick={() => raise(host, current)}>For long jobs</Button>
      <Button onClick={() => edit(host, current)}>Set the limits</Button>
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
