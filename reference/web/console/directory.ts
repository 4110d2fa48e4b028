import { list, me } from "./server.ts";
import type { Group, Host, Named, User } from "./types.ts";

/** The hosts, people and groups that this person may see. */
export interface Directory {
  hosts: Host[];
  users: User[];
  groups: Group[];
  /** The name of any of them, or else the end of the ID, as the command line shows it. */
  name(id?: string): string;
}

const byName = (a: Named, b: Named) => a.name.localeCompare(b.name, undefined, { numeric: true });

export async function loadDirectory(): Promise<Directory> {
  const [hosts, users, groups] = await Promise.all([
    list<Host>("/hosts"),
    list<User>("/users"),
    me().user.owner ? list<Group>("/groups") : [],
  ]);
  const names = new Map([...hosts, ...users, ...groups].map(({ id, name }) => [id, name]));
  return {
    hosts: hosts.sort(byName),
    users: users.sort(byName),
    groups: groups.sort(byName),
    name: (id = "") => names.get(id) ?? (id && `…${id.slice(-8)}`),
  };
}

export const isForeign = (host: Host) => !!host.assigned_user_id && host.assigned_user_id !== me().user.id;
export const enabledPeople = ({ users }: Directory) => users.filter((user) => !user.disabled);
