import { get, list, me, post } from "../server.ts";
import { useLoad } from "../state.ts";
import type { Invitation, KnownDevice, Passkey, User } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { sendOnceAgreed } from "../ui/ending.tsx";
import { Check, changed, Text } from "../ui/form.tsx";
import { Await, Button, Copyable, Heading, Name, Note, Row, Rows, Section } from "../ui/parts.tsx";
import { until } from "../words/time.ts";
import { Reach } from "./access/reach.tsx";
import { Devices, logOut, Passkeys, Revoke } from "./credentials.tsx";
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
            {me().user.owner && (
              <a class="aside" href={`#/audit?person=${id}`}>
                History
              </a>
            )}
            {me().user.owner && <Button onClick={() => edit(user)}>Edit</Button>}
            {own && <Button onClick={() => logOut(passkeys)}>Log out</Button>}
          </Heading>
          {invitations && !user.disabled && !passkeys.length && !devices.length && !invitations.length && (
            <Note tone="warn">
              <div class="heading">
                This person cannot log in until they have used an invitation.
                <Button kind="primary" onClick={() => invite(user)}>
                  Invite
                </Button>
              </div>
            </Note>
          )}
          {me().user.owner && !own && <Reach user={user} />}
          <Passkeys {...{ passkeys, own }} />
          <Devices {...{ devices, passkeys }} />
          {invitations && <Invitations {...{ user, invitations }} />}
          {me().user.owner && own && <Reach user={user} />}
        </>
      )}
    </Await>
  );
}

const edit = (user: User) =>
  ask({
    title: "Edit the person",
    subject: user.name,
    body: (
      <>
        <Text label="Name" name="name" value={user.name} />
        <Check label="An owner, who manages hosts, people and grants" name="owner" value={user.owner} />
        <Check label="Disabled: their logins and sessions end at once" name="disabled" value={user.disabled} />
      </>
    ),
    action: "Save",
    submit(value) {
      const body = changed(user, { name: value("name") ?? "", owner: !!value("owner"), disabled: !!value("disabled") });
      return body && sendOnceAgreed({ method: "PATCH", path: `/users/${user.id}`, body });
    },
  });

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
  await ask({ title: "Send this link", subject: user.name, body, action: "Done", notice: true });
}

const Invitations = ({ user, invitations }: { user: User; invitations: Invitation[] }) => (
  <Section title="Invitations" action={!user.disabled && <Button onClick={() => invite(user)}>Invite</Button>}>
    <Rows empty="No invitation is open.">
      {invitations.map(({ id, expires_at }) => (
        <Row key={id} title="Not used yet" about={`Expires in ${until(expires_at)}`}>
          <Revoke path={`/invitations/${id}`} kind="invitation">
            <p>
              The link for <Name>{user.name}</Name> that expires in {until(expires_at)} stops working.
            </p>
          </Revoke>
        </Row>
      ))}
    </Rows>
  </Section>
);
