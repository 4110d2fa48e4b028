import { type Directory, loadDirectory } from "../directory.ts";
import { post } from "../server.ts";
import { go, useFilters, useLoad } from "../state.ts";
import type { Grant, User } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Check, Text } from "../ui/form.tsx";
import { Await, Badge, Button, Heading, Name, Row, Rows } from "../ui/parts.tsx";
import { matches, Search, viewOf } from "../ui/search.tsx";
import { Grants, loadGrants } from "./access/grants.tsx";
import { Groups } from "./groups.tsx";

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

const views = {
  all: { name: "All", has: (_: User) => true },
  owners: { name: "Owners", has: (user: User) => user.owner },
  disabled: { name: "Disabled", has: (user: User) => user.disabled },
};

export const PeoplePage = () => (
  <Await loaded={useLoad(() => Promise.all([loadDirectory(), loadGrants()]))}>
    {([directory, grants]) => <People {...{ directory, grants }} />}
  </Await>
);

function People({ directory, grants }: { directory: Directory; grants: Grant[] }) {
  const [{ q, show }] = useFilters();
  const { users, groups, name } = directory;
  const groupsOf = ({ id }: User) =>
    groups.filter(({ member_ids }) => member_ids.includes(id)).map((group) => group.name);
  const found = users.filter((user) => viewOf(views, show).has(user) && matches(q, user.name, ...groupsOf(user)));
  const empty = q && "None matches.";
  return (
    <>
      <Heading title="People">
        <Button onClick={addPerson}>Add a person</Button>
      </Heading>
      <Search by="Any name" views={views} among={users.length + groups.length + grants.length} />
      <Rows empty="Nobody matches.">
        {found.map((user) => (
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
      <Groups
        {...{ directory, empty }}
        groups={groups.filter((group) => matches(q, group.name, ...group.member_ids.map(name)))}
      />
      <Grants
        {...{ directory, empty }}
        grants={grants.filter((grant) => matches(q, name(grant.subject_id), name(grant.target_id), grant.reason))}
      />
    </>
  );
}
