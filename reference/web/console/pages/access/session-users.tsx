import { enabledPeople, loadFreeAccounts, type OnHost } from "../../directory.ts";
import { changeHost, hostChange, send } from "../../server.ts";
import { useLoad } from "../../state.ts";
import type { Host } from "../../types.ts";
import { ask } from "../../ui/dialog.tsx";
import { Ending } from "../../ui/ending.tsx";
import { Choice, Reason, reasonOf, type Values } from "../../ui/form.tsx";
import { Await, Badge, Button, Name, Row, Rows, Section } from "../../ui/parts.tsx";

/** It goes on loading, so an account appears as soon as the host reports it. */
export const AccountField = ({ host }: { host: Host }) => (
  <Await loaded={useLoad(() => loadFreeAccounts(host))}>
    {(free) => (
      <Choice
        {...{ label: "Account", name: "account", none: free.length ? "Choose…" : "None is free" }}
        options={free.map((name) => ({ id: name, name }))}
        hint="An account serves one assignment, ever. On the host, bothy-host session-user add makes another."
      />
    )}
  </Await>
);

export function accountOf(value: Values): string {
  const account = value("account");
  if (!account) throw new Error("choose an account");
  return account;
}

const assign = ({ host, directory }: OnHost) =>
  ask({
    title: "Assign a session user",
    subject: host.name,
    body: (
      <>
        <Choice
          {...{ label: "Person", name: "person", none: "Choose…" }}
          options={enabledPeople(directory).filter(({ id }) => !host.session_users?.some((has) => has.user_id === id))}
        />
        <AccountField host={host} />
        <Reason />
      </>
    ),
    action: "Assign",
    submit(value) {
      const add_session_users = [{ user_id: value("person"), os_user: accountOf(value) }];
      return changeHost(host, "PATCH", "", { add_session_users, reason: reasonOf(value) });
    },
  });

function unassign({ host, directory }: OnHost, userId: string, account: string) {
  const change = (value?: Values) =>
    hostChange(host, "PATCH", "", { revoke_session_users: [userId], reason: reasonOf(value) });
  return ask({
    title: "End this assignment?",
    subject: host.name,
    body: (
      <>
        <p>
          <Name>{directory.name(userId)}</Name> loses the account <code>{account}</code>, which cannot be assigned
          again.
        </p>
        <Ending change={change()} />
        <Reason />
      </>
    ),
    action: "End the assignment",
    danger: true,
    submit: (value) => send(change(value)),
  });
}

export const SessionUsers = ({ host, directory }: OnHost) => (
  <Section title="Session users" action={<Button onClick={() => assign({ host, directory })}>Assign</Button>}>
    <Rows empty="Nobody has an account here. Everyone needs one to open a terminal, owners too.">
      {(host.session_users ?? []).map(({ user_id, os_user }) => (
        <Row
          key={user_id}
          title={
            <>
              <Name>{directory.name(user_id)}</Name>
              {!host.reported_session_users?.some((reported) => reported.os_user === os_user) && (
                <Badge tone="bad">No longer on the host</Badge>
              )}
            </>
          }
          about={<code>{os_user}</code>}
        >
          <Button onClick={() => unassign({ host, directory }, user_id, os_user)}>End</Button>
        </Row>
      ))}
    </Rows>
  </Section>
);
