import { Failure } from "../../src/index.ts";
import { createPasskey } from "../passkeys.ts";
import { answerChallenge, browserName, login, post } from "../server.ts";
import { go, useLoad } from "../state.ts";
import type { Me } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Form, Text, type Values } from "../ui/form.tsx";
import { Button, Lone, Name, Note, Problem } from "../ui/parts.tsx";
import { sentences } from "../words/lookup.ts";

const refusal = sentences({
  user_disabled: "Your passkey is right, but an owner has disabled your account. Ask an owner to enable it.",
  passkey_refused: "The server did not accept that passkey. If it was revoked, use another or ask for an invitation.",
});

async function logIn() {
  const answer = await answerChallenge("/auth/console/challenge");
  try {
    login.set({ me: await post<Me>("/auth/console/login", { ...answer, device_name: browserName() }) });
  } catch (error) {
    const why = error instanceof Failure && refusal(error.reason);
    throw why ? new Error(why) : error;
  }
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
    const register = (answer: object) =>
      post<Me>("/auth/invitation/accept", { ...body, ...answer, device_name: browserName() });
    login.set({ me: await createPasskey(value("name"), { path, body }, register) });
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
