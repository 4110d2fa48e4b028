import { Api } from "../src/api.ts";
import { type CallOptions, consoleLogin, Device, Failure, type Method, storagePins } from "../src/index.ts";
import { Shared } from "./state.ts";
import type { Host, Me, Page, Preview } from "./types.ts";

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

async function signWithPasskey(options: unknown, signal?: AbortSignal): Promise<unknown> {
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(options as PublicKeyCredentialRequestOptionsJSON);
  return ((await navigator.credentials.get({ publicKey, signal })) as PublicKeyCredential).toJSON();
}

async function makePasskey(options: unknown): Promise<unknown> {
  const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(options as PublicKeyCredentialCreationOptionsJSON);
  return ((await navigator.credentials.create({ publicKey })) as PublicKeyCredential).toJSON();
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

/** The versions that this page's own changes made, which a dialog may not have seen yet. */
const versions = new Map<string, number>();

const ifMatch = ({ id, version }: Host) => ({ "If-Match": `"${Math.max(version, versions.get(id) ?? 0)}"` });

/** Changes a host, unless someone else has since it was read. */
export async function changeHost(host: Host, method: Method, route: string, body: object): Promise<void> {
  const path = `/hosts/${host.id}${route}`;
  versions.set(host.id, (await call<Pick<Host, "version">>(method, path, { body, headers: ifMatch(host) })).version);
}

/** Asks which sessions {@link changeHost} would end. */
export const previewHost = (host: Host, method: Method, route: string, body: object) =>
  call<Preview>("POST", "/preview", {
    body: { method, path: `/hosts/${host.id}${route}`, body },
    headers: ifMatch(host),
  });

/** Fetches a challenge, and returns the members with which a passkey answers it. */
export async function answerChallenge(path: string, passkey: "new" | "existing", body?: object) {
  const { challenge_id, passkey_options } = await post<{ challenge_id: string; passkey_options: unknown }>(path, body);
  return { challenge_id, credential: await (passkey === "new" ? makePasskey : signWithPasskey)(passkey_options) };
}

/** A name for this browser in the list of devices. */
export function browserName(): string {
  const first = (names: Record<string, RegExp>) =>
    Object.keys(names).find((name) => names[name]?.test(navigator.userAgent));
  const browser = first({ Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ });
  const system = first({ Android: /Android/, iOS: /iPhone|iPad/, macOS: /Mac/, Windows: /Windows/, Linux: /Linux/ });
  return [browser ?? "Browser", system].filter(Boolean).join(" on ");
}
