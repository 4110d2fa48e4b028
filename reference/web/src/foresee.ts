import type { Api } from "./api.ts";
import { Failure, problemFailure } from "./failure.ts";

interface Host {
  state?: string;
  connected?: boolean;
  declared_server_host?: boolean;
  reported_is_server_host?: boolean;
  assigned_user_id?: string;
  llm_credentials?: string;
  credential_holder_id?: string;
  session_users?: { user_id: string; os_user: string }[];
  reported_session_users?: { os_user: string; owner_account?: boolean; workdirs?: string[] }[];
  profiles?: { name: string; kind: string }[];
}

interface Person {
  id: string;
  owner: boolean;
}

/** An attach names no profile. */
export interface Wish {
  hostId: string;
  profile?: string;
  workdirIndex?: number;
  signal?: AbortSignal;
  timeoutMs?: number;
}

const refusal = (status: number, code: string, reason?: string) =>
  problemFailure(new Response(null, { status }), { code, reason });

/**
 * Throws the refusal that would follow a step-up, as far as the server shows the facts.
 * The server asks for the step-up before it applies these rules (AUZ-13).
 */
export async function foresee(api: Api, wish: Wish): Promise<void> {
  const { signal, timeoutMs } = wish;
  const host: Host = await api.call("GET", `/hosts/${wish.hostId}`, { signal, timeoutMs });
  // The device's chapter does not oblige a server to say who is asking.
  const me = await api.call("GET", "/me", { signal, timeoutMs }).catch((error) => {
    if (!(error instanceof Failure && error.reaction === "report")) throw error;
  });
  const person = me?.user as Person | undefined;
  const reason = person && refusalOfPerson(host, person);
  if (reason) throw refusal(403, "terminal_denied", reason);
  if (host.connected === false || (host.state ?? "active") !== "active") throw refusal(409, "host_unavailable");
  if (person && !offered(host, person, wish)) throw refusal(403, "terminal_denied", "profile_unknown");
}

/** AUZ-6 to AUZ-9 */
function refusalOfPerson(host: Host, person: Person): string | undefined {
  if (!person.owner && (host.declared_server_host || host.reported_is_server_host)) return "server_host_owner_only";
  if (!person.owner && host.assigned_user_id !== person.id) return "not_host_assignee";
  if (host.llm_credentials === "personal" && host.credential_holder_id !== person.id) return "i6_holder_only";
  return account(host, person) ? undefined : "no_session_user";
}

function account(host: Host, person: Person) {
  const name = host.session_users?.find(({ user_id }) => user_id === person.id)?.os_user;
  return host.reported_session_users?.find(({ os_user, owner_account }) => os_user === name && !owner_account);
}

/** AUZ-12 */
function offered(host: Host, person: Person, { profile, workdirIndex }: Wish): boolean {
  if (profile === undefined) return true;
  const kind = host.profiles?.find(({ name }) => name === profile)?.kind;
  if (!kind || (kind === "claude" && host.llm_credentials === "none")) return false;
  const index = workdirIndex ?? (kind === "claude" ? 0 : -1);
  return index < (account(host, person)?.workdirs?.length ?? 0);
}
