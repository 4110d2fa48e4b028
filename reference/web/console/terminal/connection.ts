import { type Attachment, type End, Failure, type Pin, retryDelay } from "../../src/index.ts";
import { isForeign } from "../directory.ts";
import { get, loginEnded, me, newDevice } from "../server.ts";
import { Shared } from "../state.ts";
import type { Host, Session } from "../types.ts";
import type { Tone } from "../ui/parts.tsx";
import { detail, exited, explainEnd } from "../words/ends.ts";
import { explain } from "../words/errors.ts";
import type { Screen } from "./screen.ts";
import { agreeToForeignHost, agreeToNewKey } from "./warnings.tsx";

export interface Opening {
  host: Host;
  profile: string;
  workdirIndex?: number;
}

export interface Status {
  phase: "connecting" | "attached" | "waiting" | "stopped" | "ended";
  text?: string;
  tone?: Tone;
}

const CUT_OFF = "The last output may be missing."; // DEV-19

/** One session's attachments, from the first attempt to the end. */
export class Connection {
  readonly status = new Shared<Status>({ phase: "stopped", text: "Attach to see this session." });
  host?: Host;
  profile?: string;
  sessionId?: string;
  readonly #opening?: Opening;
  readonly #screen: Screen;
  readonly #device = newDevice();
  readonly #stop = new AbortController();
  #attachment?: Attachment;
  #failures = 0;
  #timer?: number;

  constructor(screen: Screen, target: Opening | string) {
    this.#screen = screen;
    if (typeof target === "string") this.sessionId = target;
    else [this.#opening, this.host, this.profile] = [target, target.host, target.profile];
    screen.xterm.onResize((size) => this.#attachment?.resize(size));
  }

  /** Opens or attaches. Either takes a passkey. */
  async connect(): Promise<void> {
    clearTimeout(this.#timer);
    this.status.set({ phase: "connecting", text: "Connecting. Confirm with your passkey when asked." });
    try {
      const attachment = await this.#attempt();
      if (attachment) await this.#ended(await this.#run(attachment));
    } catch (error) {
      await this.#failed(error);
    }
  }

  write(input: string | Uint8Array): void {
    try {
      this.#attachment?.write(input);
    } catch (error) {
      this.status.set({ phase: "attached", tone: "bad", text: `That was not sent. ${explain(error)}` });
    }
  }

  close(): void {
    if (!this.#attachment?.close()) throw new Error("the session is not attached; close it from the list of sessions");
  }

  /** Leaves the session running. */
  dispose(): void {
    this.#stop.abort();
    clearTimeout(this.#timer);
    this.#attachment?.detach();
  }

  async #attempt(): Promise<Attachment | undefined> {
    const { sessionId } = this;
    const session = sessionId ? await get<Session>(`/terminal/sessions/${sessionId}`) : undefined;
    if (session?.state === "closed") throw new Failure("closed", "the session is closed");
    this.profile ??= session?.profile;
    const host = await get<Host>(`/hosts/${this.host?.id ?? session?.host_id}`);
    this.host = host;
    // Asking the server to attach would put a refusal into the audit log at each attempt.
    if (!host.connected) throw new Failure("reattach_later", "the host is not connected");
    this.#stop.signal.throwIfAborted();
    if (!session && me().user.owner && isForeign(host) && !(await agreeToForeignHost(host))) {
      this.status.set({ phase: "stopped", text: "Nothing was opened." });
      return undefined;
    }
    const { noise_public_key, key_fingerprint = "", key_generation } = host;
    const attempt = {
      hostId: host.id,
      terminal: this.#screen,
      signal: this.#stop.signal,
      expectedKey: noise_public_key ? { noise_public_key, key_fingerprint, key_generation } : undefined,
      acceptNewKey: (pinned: Pin, offered: Pin) => agreeToNewKey(host, pinned, offered),
    };
    if (sessionId) return this.#device.attach({ ...attempt, sessionId });
    return this.#device.open({ ...attempt, profile: this.profile ?? "", workdirIndex: this.#opening?.workdirIndex });
  }

  async #run(attachment: Attachment): Promise<End> {
    const since = Date.now();
    const text = this.host?.require_local_confirm ? "Output begins once someone at the host has agreed." : undefined;
    this.#attachment = attachment;
    this.sessionId = attachment.sessionId;
    this.status.set({ phase: "attached", text });
    this.#screen.xterm.focus();
    const end = await attachment.ended;
    this.#attachment = undefined;
    if (Date.now() - since > 10_000) this.#failures = 0; // One that drops at once keeps backing off.
    return end;
  }

  async #ended(end: End): Promise<void> {
    if (end.type === "failed") await this.#failed(end.failure, true);
    else if (end.type === "exit") this.status.set({ phase: "ended", text: exited(end.exitCode) });
    else if (end.type === "closed") this.status.set({ phase: "ended", text: "You closed the session." });
  }

  /** DEV-20 */
  async #failed(error: unknown, wasAttached = false): Promise<void> {
    if (this.#stop.signal.aborted) return;
    const stop = (text: string, tone: Tone = "warn") => this.status.set({ phase: "stopped", text, tone });
    if (!(error instanceof Failure)) return stop(explain(error));
    this.sessionId ??= error.sessionId;
    const text = wasAttached ? `${explain(error)} ${CUT_OFF}` : explain(error);
    switch (error.reaction) {
      case "refresh":
      case "logout":
        return loginEnded();
      case "closed":
        return this.#closed(error, wasAttached);
      case "replaced":
        return stop("The session was attached somewhere else, and goes on there.");
      case "warn":
        return stop(
          `${text} ${error.closeCode ? (detail(error.reason) ?? "") : "Nothing was sent to the host."}`,
          "bad",
        );
    }
    const delay = this.sessionId ? retryDelay(error, this.#failures++) : undefined;
    if (delay === undefined) return stop(text, "bad");
    this.status.set({ phase: "waiting", tone: "warn", text: `${text} Trying again shortly.` });
    this.#timer = window.setTimeout(() => this.connect(), delay);
  }

  async #closed(failure: Failure, wasAttached: boolean): Promise<void> {
    // The close has no detail. The server's exit code is left out, since only the host's own word counts (DEV-19).
    const session = await get<Session>(`/terminal/sessions/${this.sessionId}`).catch(() => undefined);
    const close_reason = session?.close_reason ?? failure.reason;
    const text = explainEnd({ close_reason, close_detail: session?.close_detail });
    const cutOff = wasAttached && close_reason !== "open_failed";
    this.status.set({ phase: "ended", tone: "warn", text: cutOff ? `${text} ${CUT_OFF}` : text });
  }
}
