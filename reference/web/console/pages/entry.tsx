import { answerChallenge, browserName, login, post } from "../server.ts";
import { go, useLoad } from "../state.ts";
import type { Me } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Form, Text, type Values } from "../ui/form.tsx";
import { Button, Lone, Name, Note, Problem } from "../ui/parts.tsx";

async function logIn() {
  const answer = await answerChallenge("/auth/console/challenge", "existing");
  login.set({ me: await post<Me>("/auth/console/login", { ...answer, device_name: browserName() }) });
}

const enterInvitation = () =>
  ask({
    title: "Use an invitation",
    body: <Text label="Link or code" name="code" code />,
    action: "Continue",
    submit: (value) => go(`invite=${encodeURIComponent(value("code")?.replace(/^.*#invite=/, "") ?? "")}`),
  });

export const LoginPage = ({ ended, approving }: { ended?: boolean; approving: boolean }) => (
  <Lone title="Log in">
    {ended && <Note tone="warn">This browser's login has expired or was revoked, and its sessions have ended.</Note>}
    <p>{approving ? "Log in to see what a device is asking for." : "Open a terminal on your hosts, from anywhere."}</p>
    <Form
      action="Log in with a passkey"
      submit={logIn}
      others={<Button onClick={enterInvitation}>Use an invitation</Button>}
    />
  </Lone>
);

export function InvitationPage(props: { code: string }) {
  const body = { code: props.code.replace(/[\s\p{Cf}\p{Pd}]/gu, "") }; // Mail programs break long lines.
  const path = "/auth/invitation/challenge";
  const { data, error } = useLoad(() => post<{ passkey_options: { user: { name: string } } }>(path, body), "", 0);
  const accept = async (value: Values) => {
    const answer = await answerChallenge(path, "new", body);
    const names = { device_name: browserName(), passkey_name: value("name") };
    login.set({ me: await post<Me>("/auth/invitation/accept", { ...body, ...answer, ...names }) });
    go("/hosts", "replaceState");
  };
  return (
    <Lone title="Welcome">
      {data ? (
        <Form action="Create a passkey" submit={accept}>
          <p>
            This invitation is for{" "}
            <strong>
              <Name>{data.passkey_options.user.name}</Name>
            </strong>
            . There is no password: a passkey logs you in, and confirms each terminal that you open.
          </p>
          <Text label="Name of the passkey" name="name" value={browserName()} />
        </Form>
      ) : (
        <Problem error={error} />
      )}
      {!data && !!error && <a href="#/hosts">Go to the console</a>}
    </Lone>
  );
}
