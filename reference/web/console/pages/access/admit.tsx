import { useState } from "preact/hooks";
import { type Directory, enabledPeople, isConfirmed, loadAccess } from "../../directory.ts";
import { changeHost, get, hostChange } from "../../server.ts";
import { useLoad } from "../../state.ts";
import type { Access, Host } from "../../types.ts";
import { ask } from "../../ui/dialog.tsx";
import { Ending } from "../../ui/ending.tsx";
import { Choice, Reason, reasonOf, type Values } from "../../ui/form.tsx";
import { Await, Name, Note } from "../../ui/parts.tsx";
import { barring, lasting, listObstacles } from "../../words/obstacles.ts";
import { ExpiryField, makeGrant } from "./grants.tsx";
import { AccountField, accountOf } from "./session-users.tsx";

type Pair = Omit<Access, "obstacles">;

/** What the server says a person lacks on a host. */
interface Plan extends Access {
  host: Host;
}

async function loadPlan(pair: Pair): Promise<Plan> {
  // The host is read first, so that a change in between ends in a conflict and not in a wrong step.
  const host = await get<Host>(`/hosts/${pair.host_id}`);
  const [access] = await loadAccess(pair);
  if (!access) throw new Error("this person does not exist");
  return { ...access, host };
}

const presentAccount = ({ host, user_id }: Plan) => host.session_users?.find((has) => has.user_id === user_id)?.os_user;

/** After a failure half way, the next plan has only the steps that are left. */
async function carryOut(plan: Plan, value: Values): Promise<void> {
  const { host, user_id, obstacles } = plan;
  if (barring(obstacles).length) throw new Error("this person cannot be let in here");
  const assignee = obstacles.includes("not_host_assignee") && { assigned_user_id: user_id };
  const account = obstacles.includes("no_session_user") && {
    revoke_session_users: presentAccount(plan) && [user_id],
    add_session_users: [{ user_id, os_user: accountOf(value) }],
  };
  if (assignee || account) await changeHost(host, "PATCH", "", { ...assignee, ...account, reason: reasonOf(value) });
  if (obstacles.includes("capability_missing"))
    await makeGrant({ subject_kind: "user", subject_id: user_id, target_id: host.id }, value);
}

/** Gives a person all that they lack on a host: the assignment, a session user and a grant. It asks for what `known` leaves out. */
export function letIn(directory: Directory, known: Partial<Pair>): Promise<boolean> {
  let shown: Plan | undefined;
  const Steps = (pair: Pair) => {
    const loaded = useLoad(() => loadPlan(pair));
    shown = loaded.data;
    return <Await loaded={loaded}>{(plan) => <PlanFields {...{ plan, directory }} />}</Await>;
  };
  const Fields = () => {
    const [{ host_id, user_id }, setPair] = useState(known);
    return (
      <>
        {!known.user_id && (
          <Choice
            {...{ label: "Person", name: "person", none: "Choose…", options: enabledPeople(directory) }}
            onChange={(user_id) => setPair({ host_id, user_id })}
          />
        )}
        {!known.host_id && (
          <Choice
            {...{ label: "Host", name: "host", none: "Choose…", options: directory.hosts.filter(isConfirmed) }}
            onChange={(host_id) => setPair({ host_id, user_id })}
          />
        )}
        {host_id && user_id && <Steps key={host_id + user_id} {...{ host_id, user_id }} />}
      </>
    );
  };
  return ask({
    title: "Let a person in",
    subject: [known.user_id, known.host_id].filter(Boolean).map(directory.name).join(" on "),
    body: <Fields />,
    action: "Let in",
    submit(value) {
      if (!shown) throw new Error("the steps are not known yet; try again");
      return carryOut(shown, value);
    },
  });
}

function PlanFields({ plan, directory }: { plan: Plan; directory: Directory }) {
  const { host, user_id, obstacles } = plan;
  const person = <Name>{directory.name(user_id)}</Name>;
  if (barring(obstacles).length)
    return (
      <Note tone="warn">
        {person} cannot be let in. {listObstacles(obstacles)}
      </Note>
    );
  if (!lasting(obstacles).length) return <Note tone="good">{person} has all that it takes already.</Note>;
  const displaced = obstacles.includes("not_host_assignee") && host.assigned_user_id;
  const lost = presentAccount(plan);
  return (
    <>
      <ul class="bullets">
        {obstacles.includes("not_host_assignee") && (
          <li>
            The host is assigned to {person}
            {displaced && (
              <>
                , in place of <Name>{directory.name(displaced)}</Name>. A host has one assignee
              </>
            )}
            .
          </li>
        )}
        {obstacles.includes("no_session_user") && (
          <li>
            {person} gets a session user
            {lost && (
              <>
                , and for good loses <code>{lost}</code>, which the host no longer reports
              </>
            )}
            .
          </li>
        )}
        {obstacles.includes("capability_missing") && <li>{person} gets a grant.</li>}
      </ul>
      {displaced && (
        <Ending change={hostChange(host, "PATCH", "", { assigned_user_id: user_id, reason: reasonOf() })} />
      )}
      {obstacles.includes("no_session_user") && <AccountField host={host} />}
      {obstacles.includes("capability_missing") && <ExpiryField />}
      <Reason />
    </>
  );
}
