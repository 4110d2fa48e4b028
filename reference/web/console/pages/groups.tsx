import { useState } from "preact/hooks";
import type { Directory } from "../directory.ts";
import { call, post, send } from "../server.ts";
import type { Group, User } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Ending, sendOnceAgreed } from "../ui/ending.tsx";
import { Check, Text, type Values } from "../ui/form.tsx";
import { Button, Name, Row, Rows, Section } from "../ui/parts.tsx";
import { FEW, matches, SearchField } from "../ui/search.tsx";

const addGroup = () =>
  ask({
    title: "Add a group",
    body: <Text label="Name" name="name" />,
    action: "Add",
    submit: (value) => post("/groups", { name: value("name") }),
  });

async function saveGroup(group: Group, users: User[], value: Values) {
  const path = `/groups/${group.id}`;
  const leaving = users.filter(({ id }) => !value(id) && group.member_ids.includes(id));
  const joining = users.filter(({ id }) => value(id) && !group.member_ids.includes(id));
  await sendOnceAgreed(...leaving.map(({ id }) => ({ method: "DELETE", path: `${path}/members/${id}` }) as const));
  for (const { id } of joining) await call("PUT", `${path}/members/${id}`);
  if (value("name") !== group.name) await call("PATCH", path, { body: { name: value("name") } });
}

/** A search only hides people, so that their boxes stay in the form. */
function MemberFields({ group, users }: { group: Group; users: User[] }) {
  const [query, setQuery] = useState("");
  return (
    <>
      {users.length > FEW && <SearchField label="Find a person" value={query} onInput={setQuery} />}
      <fieldset>
        <legend>Members</legend>
        {users.map(({ id, name }) => (
          <div key={id} hidden={!matches(query, name)}>
            <Check label={name} name={id} value={group.member_ids.includes(id)} />
          </div>
        ))}
      </fieldset>
    </>
  );
}

const editGroup = (group: Group, users: User[]) =>
  ask({
    title: "Edit the group",
    subject: group.name,
    body: (
      <>
        <Text label="Name" name="name" value={group.name} />
        <MemberFields {...{ group, users }} />
      </>
    ),
    action: "Save",
    submit: (value) => saveGroup(group, users, value),
  });

function deleteGroup(group: Group) {
  const change = { method: "DELETE", path: `/groups/${group.id}` } as const;
  return ask({
    title: "Delete this group?",
    subject: group.name,
    body: (
      <>
        <p>Its grants end with it.</p>
        <Ending change={change} />
      </>
    ),
    action: "Delete",
    danger: true,
    submit: () => send(change),
  });
}

export const Groups = ({ groups, directory, empty }: { groups: Group[]; directory: Directory; empty?: string }) => (
  <Section title="Groups" action={<Button onClick={addGroup}>Add a group</Button>}>
    <Rows empty={empty ?? "There are no groups."}>
      {groups.map((group) => (
        <Row
          key={group.id}
          title={<Name>{group.name}</Name>}
          about={<Name>{group.member_ids.map((id) => directory.name(id)).join(", ") || "No members"}</Name>}
        >
          <Button onClick={() => editGroup(group, directory.users)}>Edit</Button>
          <Button onClick={() => deleteGroup(group)}>Delete</Button>
        </Row>
      ))}
    </Rows>
  </Section>
);
