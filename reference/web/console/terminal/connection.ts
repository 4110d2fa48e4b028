import * as bothy from "../../src/index.ts";
import { isForeign } from "../directory.ts";
import { get, loginEnded, me, newDevice } from "../server.ts";
import { Shared } from "../state.ts";
import type { Host, Session } from "../types.ts";
import type { Tone } from "../ui/parts.tsx";
import { detail, exited, explainEnd } from "../words/ends.ts";
import { explain } from "../words/errors.ts";
import { ago } from "../words/time.ts";
import { facts } from "./facts.ts";
import type { Screen } from "./screen.ts";
import { agreeToForeignHost, agreeToNewKey } from "./warnings.tsx";

export interface Opening {
  host: Host;
  profile: string;
  workdirIndex?: number;
  name?: string;
}

export interface Status {
  phase: "connecting" | "attached" | "waiting" | "closing" | "stopped" | "ended";
  text?: string;
  tone?: Tone;
}

export type Input = Pick<bothy.SessionStatus, "waiting" | "held">;

const CUT_OFF = "The last output may be missing."; // DEV-19
const CONNECTING: Status = { phase: "connecting", text: "Connecting. Confirm with your passkey when asked." };
const DETACHED: Status = { phase: "stopped", text: "Attach to see this session." };
/** What follows the ESC of a report of the focus or the mouse. */
const REPORT = /^\[([IO]|<[\d;]+[Mm])$/;

/** The server says that the session is closed. */
class Ended extends bothy.Failure {
  readonly session: Session;

  constructor(session: Session) {
    super("closed", "the session is closed");
    this.session = session;
  }
}

/** One session, from the first attempt to the end, in the words of the page. */
export class Connection {
  readonly status = new Shared(DETACHED);
  readonly input = new Shared<Input>({ waiting: 0 });
  /** Changes when a warning begins or ends, and with each answer of the server. */
  readonly deadlineNews = new Shared<bothy.Deadline | undefined>(undefined);
  host?: Host;
  profile?: string;
  sessionId?: string;
  readonly #opening?: Opening;
  readonly #screen: Screen;
  readonly #device = newDevice();
  readonly #stop = new AbortController();
  #session?: bothy.Session;
  /** Has the session try again, while it waits for the person to ask for that. */
  #retry?: () => void;
  /** Whether this page has ever dialled the session. */
  #dialled = false;
  #failures = 0;
  #timer?: number;

  constructor(screen: Screen, target: Opening | string) {
    this.#screen = screen;
    if (typeof target === "string") this.sessionId = target;
    else [this.#opening, this.host, this.profile] = [target, target.host, target.profile];
    screen.xterm.onResize((size) => this.#session?.resize(size));
  }

  /** Opens or attaches. Either takes a passkey. */
  async connect(): Promise<void> {
    clearTimeout(this.#timer);
    this.status.set(CONNECTING);
    if (this.#retry) return this.#retry();
    try {
      const host = await this.#prepare();
      if (host && !this.#session && this.status.value === CONNECTING) await this.#run(this.#begin(host));
    } catch (error) {
      if (this.status.value === CONNECTING) await this.#failed(error);
    }
  }

  /** Finds out, without a passkey, what has become of a session to which the page has not attached. */
  async lookUp(): Promise<void> {
    const looking: Status = { phase: "stopped", text: "Asking the server about this session." };
    this.status.set(looking);
    try {
      await this.#read();
      if (this.status.value === looking) this.status.set(DETACHED);
    } catch (error) {
      if (this.status.value === looking)
        this.status.set(error instanceof Ended ? recorded(error.session) : stopped(error));
    }
  }

  get deadline(): bothy.Deadline | undefined {
    return this.#session?.deadline;
  }

  async refreshDeadline(): Promise<void> {
    await this.#session?.refreshDeadline();
  }

  /** It throws if too much input waits already. */
  write(input: string | Uint8Array): void {
    // A report would be stale by the time it arrived, and would count as something typed.
    const report = typeof input !== "string" || (input.startsWith("\x1b") && REPORT.test(input.slice(1)));
    const { link, held } = this.#session?.status ?? {};
    if (input === "\x03") this.#session?.skip();
    if (!report || (link === "up" && !held)) this.#session?.write(input);
  }

  release(send: boolean): void {
    this.#session?.release(send);
  }

  /** It needs neither a link nor a passkey. */
  close(): void {
    if (!this.host || this.status.value.phase === "ended") return;
    clearTimeout(this.#timer);
    if (!this.#session) this.#run(this.#begin(this.host));
    this.#session?.close();
    this.input.set({ waiting: 0 });
    this.status.set({ phase: "closing", text: "Closing the session." });
  }

  /** Leaves the session running. */
  detach(): void {
    this.#session?.detach();
  }

  dispose(): void {
    this.#stop.abort();
    clearTimeout(this.#timer);
    this.detach();
  }

  /** Reads the host, and the session if there is one. */
  async #read(): Promise<{ host: Host; session?: Session }> {
    const { sessionId } = this;
    const session = sessionId ? await get<Session>(`/terminal/sessions/${sessionId}`) : undefined;
    this.profile ??= session?.profile;
    const reading = get<Host>(`/hosts/${this.host?.id ?? session?.host_id}`);
    if (session?.state === "closed") {
      this.host = await reading.catch(() => this.host); // The person may have lost the right to see it.
      throw new Ended(session);
    }
    this.host = await reading;
    return { host: this.host, session };
  }

  /** Returns the host, unless the person decides against it. */
  async #prepare(): Promise<Host | undefined> {
    const { host, session } = await this.#read();
    // Asking the server to attach would put a refusal into the audit log at each attempt.
    if (!host.connected) throw new bothy.Failure("reattach_later", "the host is not connected");
    this.#stop.signal.throwIfAborted();
    if (session || !me().user.owner || !isForeign(host) || (await agreeToForeignHost(host))) return host;
    this.status.set({ phase: "stopped", text: "Nothing was opened." });
    return undefined;
  }

  #begin(host: Host): bothy.Session {
    const { sessionId, profile = "" } = this;
    const { noise_public_key, auth_public_key, key_fingerprint = "", key_generation } = host;
    let shown: bothy.SessionStatus | undefined;
    return this.#device.session({
      ...(sessionId
        ? { sessionId }
        : { profile, workdirIndex: this.#opening?.workdirIndex, name: this.#opening?.name }),
      hostId: host.id,
      terminal: this.#screen,
      facts: facts(),
      expectedKey: noise_public_key
        ? { noise_public_key, auth_public_key, key_fingerprint, key_generation }
        : undefined,
      acceptNewKey: (pinned, offered) => agreeToNewKey(host, pinned, offered),
      askToRetry: (error, signal) => this.#askToRetry(error, signal),
      onDeadline: (deadline) => this.deadlineNews.set(deadline),
      onStatus: (status) => {
        this.sessionId ??= this.#session?.sessionId;
        this.input.set(status);
        const same = (["link", "error", "extensions"] as const).every((name) => status[name] === shown?.[name]);
        shown = status;
        if (!same && !this.#retry) this.status.set(this.#describe(status));
      },
    });
  }

  #describe({ link, error, extensions }: bothy.SessionStatus): Status {
    const confirm = this.host?.require_local_confirm ? "Output begins once someone at the host has agreed." : undefined;
    if (link === "up") return { phase: "attached", text: extensions?.includes("resume") ? undefined : confirm };
    if (link === "connecting") return extensions ? { phase: "connecting", text: confirm } : CONNECTING;
    const why = error ? explain(error) : "The host does not answer.";
    return { phase: "waiting", tone: "warn", text: `${why} Trying again, which may take your passkey.` };
  }

  /** The session keeps its place in both streams meanwhile. */
  #askToRetry(error: unknown, signal: AbortSignal): boolean | Promise<boolean> {
    if (error instanceof bothy.Failure && error.reaction === "refresh") return false;
    this.status.set(stopped(error));
    return new Promise((resolve) => {
      const answer = (again: boolean) => {
        this.#retry = undefined;
        signal.onabort = null;
        resolve(again);
      };
      this.#retry = () => answer(true);
      signal.onabort = () => answer(false);
    });
  }

  async #run(session: bothy.Session): Promise<void> {
    [this.#session, this.#dialled] = [session, true];
    this.#screen.xterm.focus(); // From now on, keys are kept.
    const end = await session.ended;
    this.#session = undefined;
    this.sessionId ??= session.sessionId;
    this.input.set({ waiting: 0 });
    if (session.status.extensions) this.#failures = 0;
    if (end.type === "failed") {
      const { failure } = end;
      const cause = failure.cause instanceof DOMException && failure.reaction === "report" ? failure.cause : failure;
      await this.#failed(cause, session.status);
    } else if (end.type === "exit") this.status.set({ phase: "ended", text: exited(end.exitCode) });
    else if (end.type === "detached") this.status.set(DETACHED);
    else if (end.confirmed) this.status.set({ phase: "ended", text: "You closed the session." });
    else {
      const text = "The close was not confirmed, so the session may still be running. Close it again later."; // RES-27
      this.status.set({ phase: "stopped", tone: "bad", text });
    }
  }

  /** The first attempt has failed, or the session is over (DEV-20). */
  async #failed(error: unknown, last?: bothy.SessionStatus): Promise<void> {
    if (this.#stop.signal.aborted) return;
    const failure = error instanceof bothy.Failure ? error : undefined;
    if (failure?.reaction === "refresh" || failure?.reaction === "logout") return loginEnded();
    const unsent = last?.waiting ? " What you typed last may not have arrived." : "";
    const delay = failure && this.sessionId ? bothy.retryDelay(failure, this.#failures++) : undefined;
    let status = stopped(error);
    if (error instanceof Ended && !this.#dialled) status = recorded(error.session);
    else if (failure?.reaction === "closed") status = await this.#closed(failure, !!last?.extensions);
    if (delay !== undefined) {
      status = { phase: "waiting", tone: "warn", text: `${explain(error)} Trying again shortly.` };
      this.#timer = window.setTimeout(() => this.connect(), delay);
    }
    this.status.set({ ...status, text: status.text + unsent });
  }

  async #closed(failure: bothy.Failure, wasAttached: boolean): Promise<Status> {
    // The close has no detail. The server's exit code is left out, since only the host's own word counts (DEV-19).
    const session = await get<Session>(`/terminal/sessions/${this.sessionId}`).catch(() => undefined);
    const close_reason = session?.close_reason ?? failure.reason;
    const text = explainEnd({ close_reason, close_detail: session?.close_detail });
    const cutOff = wasAttached && close_reason !== "open_failed";
    return { phase: "ended", tone: "warn", text: cutOff ? `${text} ${CUT_OFF}` : text };
  }
}

/** A page that has shown no output cannot pass a part of it for the whole, so it may give the server's exit code. */
function recorded(session: Session): Status {
  const when = session.closed_at ? ` That was ${ago(session.closed_at)}, as the server recorded it.` : "";
  return { phase: "ended", text: `${explainEnd(session)}${when} Its output is not kept.` };
}

/** After this error, only the person may ask for another attempt. */
function stopped(error: unknown): Status {
  const status = (text: string, tone: Tone) => ({ phase: "stopped", text, tone }) as const;
  if (!(error instanceof bothy.Failure)) return status(explain(error), "warn");
  if (error.reaction === "replaced")
    return status("The session was attached somewhere else, and goes on there.", "warn");
  const text = error.cutOff ? `${explain(error)} ${CUT_OFF}` : explain(error);
  if (error.reaction !== "warn") return status(text, "bad");
  return status(`${text} ${error.closeCode ? (detail(error.reason) ?? "") : "Nothing was sent to the host."}`, "bad");
}
