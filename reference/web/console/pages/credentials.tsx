import type { ComponentChildren as Children } from "preact";
import { createPasskey } from "../passkeys.ts";
import { browserName, login, me, post, send } from "../server.ts";
import { go } from "../state.ts";
import type { KnownDevice, Passkey } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Ending } from "../ui/ending.tsx";
import { Text } from "../ui/form.tsx";
import { Badge, Button, Name, Note, Row, Rows, Section } from "../ui/parts.tsx";
import { ago, moment } from "../words/time.ts";

const wayBack = () =>
  me().user.owner
    ? "a new invitation, from an owner or from bothy-server invite-owner on the server"
    : "a new invitation from an owner";

const NoWayBack = ({ passkeys }: { passkeys: Passkey[] }) =>
  passkeys.length ? null : <Note tone="bad">You have no passkey, so you cannot log in again without {wayBack()}.</Note>;

export const logOut = (passkeys: Passkey[], next = "/hosts") =>
  ask({
    title: "Log out?",
    body: (
      <>
        <Ending change={{ method: "POST", path: "/auth/logout" }} />
        <NoWayBack passkeys={passkeys} />
      </>
    ),
    action: "Log out",
    danger: !passkeys.length,
    async submit() {
      await post("/auth/logout");
      login.set({});
      go(next);
    },
  });

interface RevokeProps {
  path: string;
  kind: "passkey" | "device" | "invitation";
  name?: string;
  /** What its row says. Names that an early release stored can be equal, so the dialog repeats it. */
  about?: string;
  children: Children;
}

export function Revoke({ path, kind, name, about, children }: RevokeProps) {
  const change = { method: "POST", path: `${path}/revoke` } as const;
  const confirm = () =>
    ask({
      title: `Revoke this ${kind}?`,
      subject: name,
      body: (
        <>
          {about && <p class="about">{about}</p>}
          {children}
          {kind !== "invitation" && <Ending change={change} />}
        </>
      ),
      action: "Revoke",
      danger: true,
      submit: () => send(change),
    });
  return <Button onClick={confirm}>Revoke</Button>;
}

const addPasskey = () =>
  ask({
    title: "Add a passkey",
    body: (
      <Text
        {...{ label: "Name", name: "name", value: browserName() }}
        hint="Say where it is kept, such as your phone or a password manager. You may be asked for your present one first."
      />
    ),
    action: "Create a passkey",
    submit: (value) => createPasskey(value("name"), { path: "/passkeys/challenge" }, (body) => post("/passkeys", body)),
  });

export function Passkeys({ passkeys, own }: { passkeys: Passkey[]; own: boolean }) {
  const last = own
    ? `It is your only passkey. Add another first, or opening a terminal and logging in will take ${wayBack()}.`
    : "It is their only passkey. Without it, logging in takes a new invitation.";
  const row = ({ id, name, created_at, last_used_at }: Passkey) => {
    const about = `Added ${moment(created_at)}, ${last_used_at ? `last used ${ago(last_used_at)}` : "not used since"}`;
    return (
      <Row key={id} title={<Name>{name}</Name>} about={about}>
        <Revoke path={`/passkeys/${id}`} kind="passkey" {...{ name, about }}>
          <p>It stops working, and the logins that it let in end{own && ", except this browser's"}.</p>
          {passkeys.length === 1 && <Note tone="warn">{last}</Note>}
        </Revoke>
      </Row>
    );
  };
  return (
    <Section title="Passkeys" action={own && <Button onClick={addPasskey}>Add a passkey</Button>}>
      {own && !passkeys.length ? (
        <Note tone="warn">
          You have no passkey, so you can neither open a terminal here nor log in again. For a few minutes after you
          last showed one, you can still add another. Later it takes {wayBack()}.
        </Note>
      ) : (
        <Rows empty="There is no passkey. An invitation adds one.">{passkeys.map(row)}</Rows>
      )}
    </Section>
  );
}

export function Devices({ devices, passkeys }: { devices: KnownDevice[]; passkeys: Passkey[] }) {
  const row = ({ id, name, kind, has_step_up_key, created_at, last_seen_at }: KnownDevice) => {
    const here = id === me().device_id;
    const what = kind === "console" ? "Browser" : "App or command line";
    const about = `${what}, last seen ${ago(last_seen_at)}, first logged in ${moment(created_at)}`;
    const title = (
      <>
        <Name>{name}</Name>
        {here && <Badge tone="good">This browser</Badge>}
        {has_step_up_key && <Badge>Has a step-up key</Badge>}
      </>
    );
    return (
      <Row key={id} {...{ title, about }}>
        <Revoke path={`/devices/${id}`} kind="device" {...{ name, about }}>
          <p>{here ? "This is the browser that you are using. You are" : "It is"} logged out.</p>
          {here && <NoWayBack passkeys={passkeys} />}
        </Revoke>
      </Row>
    );
  };
  return (
    <Section title="Devices">
      <Rows empty="No device is logged in.">{devices.map(row)}</Rows>
    </Section>
  );
}
