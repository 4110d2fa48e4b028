import { useState } from "preact/hooks";
import { type Directory, enabledPeople } from "../directory.ts";
import { changeHost, me, post, server } from "../server.ts";
import { go, useLoad } from "../state.ts";
import type { Host, PairingCode } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Check, Choice, Form, Reason, reasonOf, Text, type Values } from "../ui/form.tsx";
import { Button, Copyable, Problem } from "../ui/parts.tsx";
import { describeLimits } from "../words/limits.ts";
import { until } from "../words/time.ts";
import { loadLimits } from "./limits.tsx";

/** The server shows a code once, so it is kept here, in memory only. */
const codes = new Map<string, PairingCode>();

export const addHost = (directory: Directory) =>
  ask({
    title: "Add a host",
    body: (
      <>
        <Text label="Name" name="name" />
        <AssigneeField directory={directory} />
        <Reason />
      </>
    ),
    action: "Get a pairing code",
    async submit(value) {
      const body = { name: value("name"), assigned_user_id: value("assignee"), reason: reasonOf(value) };
      const code = await post<PairingCode>("/hosts", body);
      codes.set(code.host_id, code);
      go(`/hosts/${code.host_id}`);
    },
  });

export const AssigneeField = ({ directory, value }: { directory: Directory; value?: string }) => (
  <Choice
    {...{ label: "Assigned to", name: "assignee", none: "Nobody", value, optional: true }}
    options={enabledPeople(directory)}
    hint="Besides the owners, only this person can open terminals here."
  />
);

export const pairAgain = (host: Host) =>
  ask({
    title: "Pair this host again?",
    body: (
      <>
        <p>Its keys and any earlier code are discarded, and its sessions end. Grants and session users stay.</p>
        <Reason />
      </>
    ),
    action: "Get a pairing code",
    danger: host.state !== "pairing",
    async submit(value) {
      codes.set(host.id, await post<PairingCode>(`/hosts/${host.id}/pairing-code`, { reason: reasonOf(value) }));
    },
  });

/** The steps from a new host to an active one. */
export function Pairing({ host, directory }: { host: Host; directory: Directory }) {
  const current = host.state === "pairing" ? 1 : 2;
  if (host.state === "confirming") codes.delete(host.id);
  return (
    <div class="card stack">
      <ol class="steps">
        {["Add", "Pair", "Confirm"].map((step, index) => (
          <li key={step} class={index < current ? "done" : ""} aria-current={index === current ? "step" : undefined}>
            {step}
          </li>
        ))}
      </ol>
      {current === 1 ? <Pair host={host} /> : <Confirm {...{ host, directory }} />}
    </div>
  );
}

function Pair({ host }: { host: Host }) {
  const code = codes.get(host.id);
  if (!code || Date.parse(code.expires_at) < Date.now()) {
    return (
      <>
        <p>
          This host has no keys. A pairing code is shown once and works once, and too many wrong fingerprints discard
          the keys that it brought.
        </p>
        <div class="actions">
          <Button kind="primary" onClick={() => pairAgain(host)}>
            Get a new code
          </Button>
        </div>
      </>
    );
  }
  return (
    <>
      <p>On the host, as root, with an account name of your choice for each person:</p>
      <Copyable>{`bothy-host install\nbothy-host session-user add NAME\nbothy-host pair ${server}`}</Copyable>
      <p>Give it this code, which works once within {until(code.expires_at)}:</p>
      <Copyable>{code.pairing_code}</Copyable>
      <p class="about">This page goes on by itself when the host has paired.</p>
    </>
  );
}

export function LLMFields({ host, directory }: { host: Host; directory: Directory }) {
  const [llm, setLLM] = useState<string>(host.llm_credentials);
  const options = [
    { id: "none", name: "None" },
    { id: "organization", name: "The organization's API key" },
    { id: "personal", name: "One person's own subscription" },
  ];
  return (
    <>
      <Choice label="LLM login on this host" name="llm" value={llm} options={options} onChange={setLLM} />
      {llm === "personal" && (
        <Choice
          {...{ label: "Holder", name: "holder", none: "Choose…", value: host.credential_holder_id }}
          options={enabledPeople(directory)}
          hint="Nobody else can open terminals here, not even an owner. Their sessions end."
        />
      )}
    </>
  );
}

export const llmOf = (value: Values) => ({ llm_credentials: value("llm"), credential_holder_id: value("holder") });

/** The reported accounts that nobody has at present. */
export const freeAccounts = ({ reported_session_users = [], session_users = [] }: Host) =>
  reported_session_users
    .filter(({ os_user, owner_account }) => !owner_account && !session_users.some((has) => has.os_user === os_user))
    .map(({ os_user }) => os_user);

const keptLimits = (error: unknown) =>
  ask({
    title: "The host is active, with its earlier limits",
    body: <Problem error={error} />,
    action: "Close",
    notice: true,
  });

// The server's copy of the fingerprint is not shown: it has to be read on the host.
function Confirm({ host, directory }: { host: Host; directory: Directory }) {
  const accounts = freeAccounts(host);
  const ceilings = useLoad(() => loadLimits(host), "", 0).data?.ceilings;
  const confirm = async (value: Values) => {
    await changeHost(host, "POST", "/confirm", {
      ...llmOf(value),
      fingerprint_prefix: value("fingerprint"),
      declared_server_host: !!value("server"),
      reason: reasonOf(value),
      session_users: accounts
        .map((os_user) => ({ os_user, user_id: value(`account ${os_user}`) }))
        .filter(({ user_id }) => user_id),
    });
    // The form is gone once the host is active, so a failure needs a place of its own.
    if (value("long"))
      await changeHost(host, "PUT", "/limits", { limits: ceilings, reason: reasonOf(value) }).catch(keptLimits);
  };
  return (
    <Form action="Confirm the host" submit={confirm}>
      <Text
        label={`First ${me().limits.fingerprint_confirm_chars} characters of the fingerprint`}
        name="fingerprint"
        hint="Read them on the host itself. They show that this machine used the code, and no other."
        code
      />
      <LLMFields {...{ host, directory }} />
      {accounts.map((account) => (
        <Choice
          key={account}
          {...{ label: `Person for the account ${account}`, name: `account ${account}`, none: "Nobody yet" }}
          options={enabledPeople(directory)}
          optional
        />
      ))}
      <Check
        label="This machine also runs the server, so it is for owners only"
        name="server"
        value={host.declared_server_host}
      />
      {ceilings && <Check label={`For long jobs: a session may last ${describeLimits(ceilings)}`} name="long" />}
    </Form>
  );
}
