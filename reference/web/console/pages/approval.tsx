import { useState } from "preact/hooks";
import { Failure } from "../../src/index.ts";
import { isForeign } from "../directory.ts";
import { answerChallenge, get, list, me, post } from "../server.ts";
import { place, refresh, useLoad } from "../state.ts";
import type { Approval, Host, Passkey, Session } from "../types.ts";
import { Form, Text, type Values } from "../ui/form.tsx";
import { Await, Button, Fact, Lone, Name, Note, Problem } from "../ui/parts.tsx";
import { logOut } from "./credentials.tsx";

const actions = {
  login: "Log in as you",
  open: "Open a terminal",
  attach: "Attach to a session",
  manage: "Change hosts, people and grants for a few minutes",
};

const outcomes = {
  approved: "Approved. You can go back to the device.",
  used: "Approved. You can go back to the device.",
  denied: "Denied. The device was given nothing.",
  expired: "This request has expired. Ask again on the device.",
};

async function load(id: string): Promise<{ approval?: Approval; host?: Host }> {
  const approval = await get<Approval>(`/approvals/${id}`).catch((error) => {
    if (!(error instanceof Failure && error.status === 404)) throw error;
  });
  if (!approval) return {};
  const { action, target_id } = approval;
  const hostId = action === "attach" ? (await get<Session>(`/terminal/sessions/${target_id}`)).host_id : target_id;
  return { approval, host: hostId ? await get<Host>(`/hosts/${hostId}`) : undefined };
}

/** Decides a request of `bothy login`, `bothy open` and the like (IDN-17, IDN-18). */
export const ApprovalPage = ({ id }: { id: string }) => (
  <Lone title="A device is asking">
    <Await loaded={useLoad(() => load(id))}>
      {({ approval, host }) =>
        !approval ? (
          <NotYours />
        ) : (
          <>
            <dl class="facts">
              <Fact label="Device">
                <Name>{approval.device_name}</Name>
              </Fact>
              <Fact label="Address">{approval.address}</Fact>
              <Fact label="Action">{actions[approval.action]}</Fact>
              {host && (
                <Fact label="Host">
                  <Name>{host.name}</Name>
                </Fact>
              )}
              <Fact label="Person">
                <Name>{me().user.name}</Name>
              </Fact>
            </dl>
            {approval.state === "pending" ? (
              <Decision {...{ id, approval, host }} />
            ) : (
              <Note tone={["approved", "used"].includes(approval.state) ? "good" : "warn"}>
                {outcomes[approval.state]}
              </Note>
            )}
          </>
        )
      }
    </Await>
    <a href="#/hosts">Go to the console</a>
  </Lone>
);

/** The server does not say whether another person's request exists (API-9). */
const NotYours = () => (
  <Form action="Log in as someone else" submit={async () => logOut(await list<Passkey>("/passkeys"), place.value)}>
    <Note tone="warn">
      This browser is logged in as <Name>{me().user.name}</Name>, who has no such request. Either it is another
      person's, and only they can decide it, or it is too old and has to be made again on the device.
    </Note>
  </Form>
);

function Decision({ id, approval, host }: { id: string; approval: Approval; host?: Host }) {
  const [error, setError] = useState<unknown>(undefined);
  const deny = () => post(`/approvals/${id}/deny`).then(refresh, setError);
  const approve = async (value: Values) => {
    const answer = await answerChallenge(`/approvals/${id}/challenge`);
    await post(`/approvals/${id}/approve`, { ...answer, code: value("code") });
  };
  return (
    <Form action="Approve with a passkey" submit={approve} others={<Button onClick={deny}>Deny</Button>}>
      {host && isForeign(host) && <Note tone="warn">This is another person's host.</Note>}
      {approval.adds_step_up_key && (
        <Note tone="warn">This device will be able to open terminals with a key of its own, without your passkey.</Note>
      )}
      {approval.action === "login" ? (
        <Text
          label="Code that the device shows"
          name="code"
          hint="Type it only if you started this login yourself. A code from someone else lets them in as you."
          code
        />
      ) : (
        <>
          <p class="compare">{approval.code}</p>
          <p>Approve only if your device shows this same code.</p>
        </>
      )}
      <Problem error={error} />
    </Form>
  );
}
