import { isConfirmed, type OnHost } from "../../directory.ts";
import { hostChange, send } from "../../server.ts";
import type { Host } from "../../types.ts";
import { ask } from "../../ui/dialog.tsx";
import { Ending, sendOnceAgreed } from "../../ui/ending.tsx";
import { changed, Reason, reasonOf, Text, type Values } from "../../ui/form.tsx";
import { Button, Section } from "../../ui/parts.tsx";
import { AssigneeField, LLMFields, llmOf } from "./fields.tsx";
import { pairAgain } from "./pairing.tsx";

const edit = ({ host, directory }: OnHost) =>
  ask({
    title: "Edit the host",
    subject: host.name,
    body: (
      <>
        <Text label="Name" name="name" value={host.name} />
        <AssigneeField directory={directory} value={host.assigned_user_id} />
        <Reason />
      </>
    ),
    action: "Save",
    submit(value) {
      const members = changed(host, { name: value("name") ?? "", assigned_user_id: value("assignee") });
      const clear_assigned_user = (!!host.assigned_user_id && !value("assignee")) || undefined;
      const body = { ...members, clear_assigned_user, reason: reasonOf(value) };
      return members && sendOnceAgreed(hostChange(host, "PATCH", "", body));
    },
  });

const declare = ({ host, directory }: OnHost) =>
  ask({
    title: "Declare the LLM login",
    subject: host.name,
    body: (
      <>
        <LLMFields {...{ host, directory }} />
        <Reason />
      </>
    ),
    action: "Save",
    submit: (value) =>
      changed(host, llmOf(value)) &&
      sendOnceAgreed(hostChange(host, "PUT", "/llm-credentials", { ...llmOf(value), reason: reasonOf(value) })),
  });

const transitions = {
  active: ["Enable", "It takes sessions again."],
  disabled: ["Disable", "No session opens until it is enabled."],
  retired: ["Retire", "It can never be used again."],
} as const;

function StateButton({ host, state }: { host: Host; state: keyof typeof transitions }) {
  const [action, effect] = transitions[state];
  const change = (value?: Values) => hostChange(host, "POST", "/state", { state, reason: reasonOf(value) });
  const question = () =>
    ask({
      title: `${action} this host?`,
      subject: host.name,
      body: (
        <>
          <p>{effect}</p>
          {state !== "active" && <Ending change={change()} />}
          <Reason />
        </>
      ),
      action,
      danger: state !== "active",
      submit: (value) => send(change(value)),
    });
  return (
    <Button kind={state === "retired" ? "danger" : undefined} onClick={question}>
      {action}
    </Button>
  );
}

export function Manage(props: OnHost) {
  const { host } = props;
  const confirmed = isConfirmed(host);
  return (
    <Section title="Manage">
      <div class="actions start">
        <Button onClick={() => edit(props)}>Edit</Button>
        {confirmed && <Button onClick={() => declare(props)}>Declare the LLM login</Button>}
        {host.state !== "pairing" && <Button onClick={() => pairAgain(host)}>Pair again</Button>}
        {confirmed && <StateButton host={host} state={host.state === "active" ? "disabled" : "active"} />}
        <StateButton host={host} state="retired" />
      </div>
    </Section>
  );
}
