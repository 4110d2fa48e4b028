import { useState } from "preact/hooks";
import { me } from "../../server.ts";
import { openTerminal } from "../../terminal/page.tsx";
import type { Access, Host } from "../../types.ts";
import { ask } from "../../ui/dialog.tsx";
import { Choice } from "../../ui/form.tsx";
import { Button } from "../../ui/parts.tsx";
import { NameField } from "../../ui/session.tsx";

export const OpenButton = ({ host, own }: { host: Host; own?: Access }) =>
  own?.obstacles.length === 0 ? (
    <Button kind="primary" onClick={() => open(host)}>
      Open
    </Button>
  ) : null;

function open(host: Host): void {
  const [only, ...more] = host.profiles;
  if (only && !more.length && only.kind !== "claude") {
    openTerminal({ host, profile: only.name });
    return;
  }
  ask({
    title: "Open a terminal",
    subject: host.name,
    body: <ProfileFields host={host} />,
    action: "Open",
    submit(value) {
      const workdir = value("workdir");
      const workdirIndex = workdir ? Number(workdir) : undefined;
      openTerminal({ host, profile: value("profile") ?? "", workdirIndex, name: value("name") });
    },
  });
}

function ProfileFields({ host }: { host: Host }) {
  const [first] = host.profiles.filter(({ name }) => name === "shell").concat(host.profiles);
  const [profile, setProfile] = useState(first?.name);
  const account = host.session_users?.find(({ user_id }) => user_id === me().user.id)?.os_user;
  const workdirs = host.reported_session_users?.find(({ os_user }) => os_user === account)?.workdirs ?? [];
  const profiles = host.profiles.map(({ name, display_name }) => ({ id: name, name: display_name || name }));
  return (
    <>
      <Choice label="Profile" name="profile" value={profile} options={profiles} onChange={setProfile} />
      {host.profiles.find(({ name }) => name === profile)?.kind === "claude" && (
        <Choice
          label="Working directory"
          name="workdir"
          options={workdirs.map((name, index) => ({ id: `${index}`, name }))}
          hint={!workdirs.length && "The host lists none for you."}
        />
      )}
      <NameField />
    </>
  );
}
