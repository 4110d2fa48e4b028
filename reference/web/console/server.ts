import { Api } from "../src/api.ts";
import { type CallOptions, consoleLogin, Device, Failure, type Method, storagePins } from "../src/index.ts";
import { Shared } from "./state.ts";
import type { Host, Me, Page, Preview } from "./types.ts";
import { signWithPasskey } from "./webauthn.ts";

export const server = new URL(".", location.href).href.replace(/\/$/, "");

/** Who is logged in. `ended` says that somebody was. */
export const login = new Shared<{ me?: Me; ended?: boolean } | undefined>(undefined);

export function me(): Me {
  if (!login.value?.me) throw new Error("you are not logged in");
  return login.value.me;
}

export function loginEnded(): void {
  if (login.value?.me) login.set({ ended: true });
}

const cookie = consoleLogin({ passkey: signWithPasskey, onLogout: loginEnded });
const api = new Api(server, cookie, 30_000);

export const newDevice = () =>
  new Device({ server, deviceId: me().device_id, login: cookie, pins: storagePins(localStorage) });

/** Calls a route, waits out a rate limit, and asks for a passkey when the server wants one. */
export async function call<T = unknown>(method: Method, path: string, options?: CallOptions): Promise<T> {
  try {
    return (await api.call(method, path, { waitOutRateLimit: true, ...options })) as T;
  } catch (error) {
    if (error instanceof Failure && error.problem === "unauthenticated" && !error.reason) loginEnded();
    throw error;
  }
}

/** Asks for a passkey, which also restarts the lifetime of this browser's login. */
export const stepUp = () => api.stepUp();

export const get = <T>(path: string) => call<T>("GET", path);
export const post = <T>(path: string, body?: object) => call<T>("POST", path, { body });

export const getPage = <T>(path: string, query: Record<string, string | undefined>) =>
  get<Page<T>>(`${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value) as string[][])}`);

/** Reads every page of a list. */
export async function list<T>(path: string, query: Record<string, string> = {}): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await getPage<T>(path, { ...query, limit: "1000", cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/** A request that changes something. */
export interface Change {
  method: Method;
  path: string;
  body?: object;
  /** The host that it changes, as it was read. The server refuses if someone else has changed that since. */
  host?: Host;
}

export const hostChange = (host: Host, method: Method, route: string, body: object): Change => ({
  method,
  path: `/hosts/${host.id}${route}`,
  body,
  host,
});

/** The versions that this page has made or been told of, which a dialog may not have seen yet. */
const versions = new Map<string, number>();

const ifMatch = ({ id, version }: Host) => ({ "If-Match": `"${Math.max(version, versions.get(id) ?? 0)}"` });

/** A conflict is reported once. The person then knows of it, and may send the change again. */
async function callAbout<T>({ host, method, path, body }: Change): Promise<T> {
  try {
    return await call<T>(method, path, { body, headers: host && ifMatch(host) });
  } catch (error) {
    if (host && error instanceof Failure && error.problem === "version_conflict")
      versions.set(host.id, (await get<Host>(`/hosts/${host.id}`)).version);
    throw error;
  }
}

export async function send(change: Change): Promise<void> {
  const answer = await callAbout<Pick<Host, "version">>(change);
  if (change.host) versions.set(change.host.id, answer.version);
}

export const changeHost = (...change: Parameters<typeof hostChange>) => send(hostChange(...change));

/** Asks which sessions a change would end (LIM-13). */
export const preview = ({ host, ...body }: Change) =>
  callAbout<Preview>({ method: "POST", path: "/preview", body, host });

/** Fetches a challenge, and returns the members with which a passkey answers it. */
export async function answerChallenge(path: string) {
  const { challenge_id, passkey_options } = await post<{ challenge_id: string; passkey_options: unknown }>(path);
  return { challenge_id, credential: await signWithPasskey(passkey_options) };
}

/** A name for this browser in the list of devices. */
export function browserName(): string {
  const first = (names: Record<string, RegExp>) =>
    Object.keys(names).find((name) => names[name]?.test(navigator.userAgent));
  const browser = first({ Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ });
  const system = first({ Android: /Android/, iOS: /iPhone|iPad/, macOS: /Mac/, Windows: /Windows/, Linux: /Linux/ });
  return [browser ?? "Browser", system].filter(Boolean).join(" on ");
}
