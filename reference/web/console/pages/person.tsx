import { answerChallenge, browserName, call, get, list, login, me, post } from "../server.ts";
import { go, useLoad } from "../state.ts";
import type { Invitation, KnownDevice, Passkey, User } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Check, Text } from "../ui/form.tsx";
import { Await, Badge, Button, Copyable, Heading, Name, Row, Rows, Section } from "../ui/parts.tsx";
import { ago, until } from "../words/time.ts";
import { PersonBadges } from "./people.tsx";

const load = (user_id: string) =>
  Promise.all([
    get<User>(`/users/${user_id}`),
    list<Passkey>("/passkeys", { user_id }),
    list<KnownDevice>("/devices", { user_id }),
    me().user.owner ? list<Invitation>("/invitations", { user_id }) : undefined,
  ]);

/** One's own account, or anybody's for an owner. */
export function PersonPage({ id }: { id: string }) {
  const own = id === me().user.id;
  return (
    <Await loaded={useLoad(() => load(id))}>
      {([user, passkeys, devices, invitations]) => (
        <>
          <Heading title={user.name}>
            <PersonBadges user={user} />
            {me().user.owner && <Button onClick={() => edit(user)}>Edit</Button>}
            {own && <Button onClick={logOut}>Log out</Button>}
          </Heading>
          <Passkeys {...{ passkeys, own }} />
          <Devices devices={devices} />
          {invitations && <Invitations {...{ user, invitations }} />}
        </>
      )}
    </Await>
  );
}

const logOut = () =>
  ask({
    title: "Log out?",
    body: <p>The sessions of this browser end too.</p>,
    action: "Log out",
    async submit() {
      await post("/auth/logout");
      login.set({});
      go("/hosts");
    },
  });

const edit = (user: User) =>
  ask({
    title: "Edit the person",
    body: (
      <>
        <Text label="Name" name="name" value={user.name} />
        <Check label="An owner, who manages hosts, people and grants" name="owner" value={user.owner} />
        <Check label="Disabled: their logins and sessions end at once" name="disabled" value={user.disabled} />
      </>
    ),
    action: "Save",
    submit(value) {
      // Only what was changed is sent, so that another owner's change in the meantime stands.
      const typed = { name: value("name"), owner: !!value("owner"), disabled: !!value("disabled") };
      const changed = Object.entries(typed).filter(([member, now]) => now !== user[member as keyof User]);
      return changed.length && call("PATCH", `/users/${user.id}`, { body: Object.fromEntries(changed) });
    },
  });

function Revoke({ path, name, effect }: { path: string; name: string; effect: string }) {
  const body = (
    <p>
      <Name>{name}</Name> stops working. {effect}
    </p>
  );
  const submit = () => post(`${path}/revoke`);
  return (
    <Button onClick={() => ask({ title: "Revoke it?", body, action: "Revoke", danger: true, submit })}>Revoke</Button>
  );
}

const addPasskey = () =>
  ask({
    title: "Add a passkey",
    body: <Text label="Name" name="name" value={browserName()} hint="You may be asked for your present one first." />,
    action: "Create a passkey",
    submit: async (value) =>
      post("/passkeys", { ...(await answerChallenge("/passkeys/challenge", "new")), passkey_name: value("name") }),
  });

function Passkeys({ passkeys, own }: { passkeys: Passkey[]; own: boolean }) {
  const last = passkeys.length === 1 ? " It is the only passkey: without it, logging in takes a new invitation." : "";
  return (
    <Section title="Passkeys" action={own && <Button onClick={addPasskey}>Add a passkey</Button>}>
      <Rows empty="There is no passkey. An invitation adds one.">
        {passkeys.map(({ id, name, created_at, last_used_at }) => (
          <Row
            key={id}
            title={<Name>{name}</Name>}
            about={`Added ${ago(created_at)}${last_used_at ? `, last used ${ago(last_used_at)}` : ""}`}
          >
            <Revoke path={`/passkeys/${id}`} name={name} effect={`The other logins that it let in end.${last}`} />
          </Row>
        ))}
      </Rows>
    </Section>
  );
}

const Devices = ({ devices }: { devices: KnownDevice[] }) => (
  <Section title="Devices">
    <Rows empty="No device is logged in.">
      {devices.map(({ id, name, kind, has_step_up_key, last_seen_at }) => (
        <Row
          key={id}
          title={
            <>
              <Name>{name}</Name>
              {id === me().device_id && <Badge tone="good">This browser</Badge>}
              {has_step_up_key && <Badge>Has a step-up key</Badge>}
            </>
          }
          about={`${kind === "console" ? "Browser" : "App or command line"}, last seen ${ago(last_seen_at)}`}
        >
          <Revoke path={`/devices/${id}`} name={name} effect="Its sessions end at once." />
        </Row>
      ))}
    </Rows>
  </Section>
);

async function invite(user: User) {
  let made: Invitation | undefined;
  await ask({
    title: "Make an invitation?",
    body: (
      <p>
        Whoever has its link can add one passkey or device as <Name>{user.name}</Name>.
      </p>
    ),
    action: "Invite",
    async submit() {
      made = await post<Invitation>("/invitations", { user_id: user.id });
    },
  });
  if (!made?.url) return;
  const body = (
    <>
      <p>It is shown only now, and works once within {until(made.expires_at)}.</p>
      <Copyable>{made.url}</Copyable>
    </>
  );
  await ask({ title: "Send this link", body, action: "Done", notice: true });
}

const Invitations = ({ user, invitations }: { user: User; invitations: Invitation[] }) => (
  <Section title="Invitations" action={<Button onClick={() => invite(user)}>Invite</Button>}>
    <Rows empty="No invitation is open.">
      {invitations.map(({ id, expires_at }) => (
        <Row key={id} title="Not used yet" about={`Expires in ${until(expires_at)}`}>
          <Revoke path={`/invitations/${id}`} name="The invitation" effect="" />
        </Row>
      ))}
    </Rows>
  </Section>
);
