import { Failure } from "../../../src/index.ts";
import { type Directory, enabledPeople, loadFreeAccounts, type OnHost } from "../../directory.ts";
import { changeHost, me, post, server } from "../../server.ts";
import { go, useLoad } from "../../state.ts";
import type { Host, PairingCode, SessionLimits } from "../../types.ts";
import { ask } from "../../ui/dialog.tsx";
import { Ending } from "../../ui/ending.tsx";
import { Check, Choice, Form, Reason, reasonOf, Text, type Values } from "../../ui/form.tsx";
import { Await, Button, Copyable, Problem } from "../../ui/parts.tsx";
import { describeLimits, ENDS_WITH_LOGIN } from "../../words/limits.ts";
import { until } from "../../words/time.ts";
import { AssigneeField, LLMFields, llmOf } from "./fields.tsx";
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

export const pairAgain = (host: Host) =>
  ask({
    title: "Pair this host again?",
    subject: host.name,
    body: (
      <>
        <p>Its keys and any earlier code are discarded. Grants and session users stay.</p>
        <Ending change={{ method: "POST", path: `/hosts/${host.id}/pairing-code`, body: { reason: reasonOf() } }} />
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
export function Pairing({ host, directory }: OnHost) {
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
      {current === 1 ? <Pair host={host} /> : <Confirming {...{ host, directory }} />}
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

/** The form is gone once the host has left the state `confirming`, so a failure needs a place of its own. */
const report = (title: string, host: Host, error: unknown) =>
  ask({ title, subject: host.name, body: <Problem error={error} />, action: "Close", notice: true });

const Confirming = (props: OnHost) => (
  <Await loaded={useLoad(() => Promise.all([loadFreeAccounts(props.host), loadLimits(props.host)]))}>
    {([accounts, { ceilings }]) => <Confirm {...props} {...{ accounts, ceilings }} />}
  </Await>
);

// The server's copy of the fingerprint is not shown: it has to be read on the host.
function Confirm({ host, directory, accounts, ceilings }: OnHost & { accounts: string[]; ceilings: SessionLimits }) {
  const confirm = async (value: Values) => {
    await changeHost(host, "POST", "/confirm", {
      ...llmOf(value),
      fingerprint_prefix: value("fingerprint"),
      declared_server_host: !!value("server"),
      reason: reasonOf(value),
      session_users: accounts
        .map((os_user) => ({ os_user, user_id: value(`account ${os_user}`) }))
        .filter(({ user_id }) => user_id),
    }).catch((error) => {
      if (error instanceof Failure && error.body?.attempts_remaining === 0)
        report("The host is not confirmed", host, error);
      throw error;
    });
    if (value("long"))
      await changeHost(host, "PUT", "/limits", { limits: ceilings, reason: reasonOf(value) }).catch((error) =>
        report("The host is active, with its earlier limits", host, error),
      );
  };
  return (
    <Form action="Confirm the host" submit={confirm}>
      <Text
        label={`First ${me().limits.fingerprint_confirm_chars} characters of the fingerprint`}
        name="fingerprint"
        hint="Read them on the host itself, with bothy-host fingerprint. They show that this machine used the code, and no other."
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
      <Check label={`For long jobs: a session may last ${describeLimits(ceilings)}`} name="long" />
      <small>{ENDS_WITH_LOGIN}</small>
    </Form>
  );
}
