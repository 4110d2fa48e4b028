import { type Directory, loadDirectory } from "../directory.ts";
import { call, post } from "../server.ts";
import { go, useLoad } from "../state.ts";
import type { Group, User } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Check, Text, type Values } from "../ui/form.tsx";
import { Await, Badge, Button, Heading, Name, Row, Rows, Section } from "../ui/parts.tsx";
import { Grants } from "./access.tsx";

const addPerson = () =>
  ask({
    title: "Add a person",
    body: (
      <>
        <Text label="Name" name="name" />
        <Check label="An owner, who manages hosts, people and grants" name="owner" />
      </>
    ),
    action: "Add",
    async submit(value) {
      const { id } = await post<User>("/users", { name: value("name"), owner: !!value("owner") });
      go(`/people/${id}`);
    },
  });

export const PersonBadges = ({ user }: { user: User }) => (
  <>
    {user.owner && <Badge tone="good">Owner</Badge>}
    {user.disabled && <Badge tone="bad">Disabled</Badge>}
  </>
);

export const PeoplePage = () => (
  <Await loaded={useLoad(loadDirectory)}>
    {(directory) => (
      <>
        <Heading title="People">
          <Button onClick={addPerson}>Add a person</Button>
        </Heading>
        <Rows empty="">
          {directory.users.map((user) => (
            <Row
              key={user.id}
              title={
                <a href={`#/people/${user.id}`}>
                  <Name>{user.name}</Name>
                </a>
              }
            >
              <PersonBadges user={user} />
            </Row>
          ))}
        </Rows>
        <Groups directory={directory} />
        <Grants directory={directory} />
      </>
    )}
  </Await>
);

const addGroup = () =>
  ask({
    title: "Add a group",
    body: <Text label="Name" name="name" />,
    action: "Add",
    submit: (value) => post("/groups", { name: value("name") }),
  });

async function saveGroup(group: Group, users: User[], value: Values) {
  const path = `/groups/${group.id}`;
  if (value("name") !== group.name) await call("PATCH", path, { body: { name: value("name") } });
  for (const { id } of users) {
    if (!!value(id) !== group.member_ids.includes(id))
      await call(value(id) ? "PUT" : "DELETE", `${path}/members/${id}`);
  }
}

const editGroup = (group: Group, users: User[]) =>
  ask({
    title: "Edit the group",
    body: (
      <>
        <Text label="Name" name="name" value={group.name} />
        <fieldset>
          <legend>Members</legend>
          {users.map(({ id, name }) => (
            <Check key={id} label={name} name={id} value={group.member_ids.includes(id)} />
          ))}
        </fieldset>
      </>
    ),
    action: "Save",
    submit: (value) => saveGroup(group, users, value),
  });

const deleteGroup = (group: Group) =>
  ask({
    title: "Delete this group?",
    body: (
      <p>
        The sessions that rest on a grant to <Name>{group.name}</Name> end at once.
      </p>
    ),
    action: "Delete",
    danger: true,
    submit: () => call("DELETE", `/groups/${group.id}`),
  });

const Groups = ({ directory }: { directory: Directory }) => (
  <Section title="Groups" action={<Button onClick={addGroup}>Add a group</Button>}>
    <Rows empty="There are no groups.">
      {directory.groups.map((group) => (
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
