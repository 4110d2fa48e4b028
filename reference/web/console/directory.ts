import { get, list, me } from "./server.ts";
import type { Access, Group, Host, Named, User } from "./types.ts";

/** The hosts, people and groups that this person may see. */
export interface Directory {
  hosts: Host[];
  users: User[];
  groups: Group[];
  /** The name of any of them, or else the end of the ID, as the command line shows it. */
  name(id?: string): string;
}

export interface OnHost {
  host: Host;
  directory: Directory;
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
export const isConfirmed = ({ state }: Host) => state === "active" || state === "disabled";

/** The people to choose from. One who is chosen already stays among them, though disabled. */
export const enabledPeople = ({ users }: Directory, chosen?: string): Named[] =>
  users
    .filter(({ id, disabled }) => !disabled || id === chosen)
    .map(({ id, name, disabled }) => ({ id, name: disabled ? `${name} (disabled)` : name }));

/** Only owners learn other people's names (IDN-19). */
export const personName = ({ users }: Directory, id?: string) =>
  users.find((user) => user.id === id)?.name ?? "another person";

/** The server's own verdicts on who could open where. Without a query they are one's own, on every host. */
export const loadAccess = (query?: Partial<Omit<Access, "obstacles">>) => list<Access>("/access", query);

export const loadFreeAccounts = async ({ id }: Host) =>
  (await get<{ os_users: string[] }>(`/hosts/${id}/free-accounts`)).os_users;
