import { now } from "./clock.ts";
import { CONFIRMED_MS, closeByRoute, FRAME_CONFIRMED_MS } from "./closing.ts";
import { type Deadline, DeadlineWatch } from "./deadline.ts";
import type { Attempt, Opening } from "./device.ts";
import { Dialer, type Means } from "./dialer.ts";
import { checkId, utf8 } from "./encoding.ts";
import { type Exec, encodeCommand } from "./exec.ts";
import { encodeFacts, type Facts } from "./extensions.ts";
import { Failure, messageOf } from "./failure.ts";
import { checkSize, type HostFrame, type Size } from "./frames.ts";
import type { Established } from "./handshake.ts";
import { type Hold, Ledger, type LinkState, ROOM } from "./ledger.ts";
import { Link } from "./link.ts";
import { type Intent, intentOf } from "./lock/lock.ts";
import { MAX_UNTAKEN, OutputQueue, type SessionTerminal, tooSlow } from "./output.ts";
import { secured } from "./stream.ts";

const MAX_INPUT = 16 << 20;
// Without `resume`, the socket's buffer paces the input, and nothing but memory paces a browser's output.
const MAX_BUFFERED = 64 << 10;
const POLL_MS = 10;
const SKIP_AT = 4 << 20;

export type SessionOptions = Omit<Attempt, "terminal" | "signal"> & {
  terminal: SessionTerminal;
  /** The terminal's type and the locale, for the program's environment. Other names are not sent. */
  facts?: Facts;
  /** Called with each change. Show a link that is down, input that waits, and a hold. */
  onStatus?(status: SessionStatus): void;
  /**
   * Has the session keep its `deadline` (LIM-9). It is called after each request for it, about once a minute, and when
   * `warn` or `reason` changes. A server without the extension `limits` gives no deadline.
   */
  onDeadline?(deadline: Deadline | undefined): void;
  /**
   * The link is down, and only the person may ask for another attempt, as after a refused passkey. Resolve to true when
   * they do, and nothing is lost. The default is to end. The signal says that the question is void.
   */
  askToRetry?(error: unknown, signal: AbortSignal): boolean | Promise<boolean>;
} & (SessionOpening | { sessionId: string });

interface SessionOpening extends Opening {
  sessionId?: undefined;
  /** One line for the account's shell, to run on the PTY in place of that shell. The server does not learn it. */
  command?: Uint8Array | string;
}

export interface SessionStatus {
  link: LinkState;
  /** Why the link is down. Silence gives no error. */
  error?: unknown;
  /** The bytes of input that wait for a link, for room at the host, or for `release`. */
  waiting: number;
  /** No input is sent until `release`. Ask the person. */
  held?: Hold;
  /** Those in force on the latest channel, once there has been one. */
  extensions?: readonly string[];
}

/** Only `exit` says that the program has ended and its output is whole. An unconfirmed close may have left it running. */
export type SessionEnd =
  | { type: "exit"; exitCode: number }
  | { type: "detached" }
  | { type: "closed"; confirmed: boolean }
  | { type: "failed"; failure: Failure };

/** A session across any number of channels, in which each byte passes exactly once. `Device.session` makes one. */
export class Session {
  /** Never rejects. `exit` and `failed` come after the last output has been taken. */
  readonly ended: Promise<SessionEnd>;
  readonly #options: SessionOptions;
  readonly #means: Means;
  readonly #facts: Uint8Array;
  readonly #command?: Uint8Array;
  readonly #exec?: Exec;
  readonly #intent: Intent;
  readonly #ledger: Ledger;
  readonly #output: OutputQueue;
  readonly #dialer: Dialer;
  readonly #watch?: DeadlineWatch;
  readonly #over = new AbortController();
  #resolve!: (end: SessionEnd) => void;
  #status: SessionStatus = { link: "connecting", waiting: 0 };
  #link?: Link;
  #size?: Size;
  #error?: unknown;
  #extensions?: readonly string[];
  #closing?: "frame" | "route";
  #timer?: ReturnType<typeof setTimeout>;
  #writers: (() => void)[] = [];

  constructor(options: SessionOptions, means: Means, exec?: Exec) {
    const { terminal, facts = {}, onStatus, onDeadline, askToRetry, ...target } = options;
    checkId(target.hostId);
    if (!("profile" in target) || target.sessionId !== undefined) checkId(target.sessionId ?? "");
    this.ended = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    this.#options = options;
    this.#means = means;
    this.#facts = encodeFacts(facts);
    if (target.sessionId !== undefined && "command" in target && target.command !== undefined) {
      throw new TypeError("a command needs a session of its own");
    }
    const opening = target.sessionId === undefined ? target : undefined;
    this.#command = opening?.command === undefined ? undefined : encodeCommand(opening.command);
    this.#exec = exec;
    this.#intent = intentOf(opening ?? { hostName: target.hostName });
    this.#ledger = new Ledger(!target.sessionId, !exec);
    this.#watch = onDeadline && new DeadlineWatch(means.api, this.#over.signal, onDeadline);
    const taken = (length: number) => {
      this.#ledger.taken(length);
      this.#step();
    };
    this.#output = new OutputQueue(terminal, taken, (error) => this.#abandon(error));
    const offer = ["resume", exec ? "exec" : "screen"];
    if (this.#facts.length) offer.push("terminal");
    if (this.#command && !exec) offer.push("exec-pty"); // EXE-3
    this.#dialer = new Dialer({ ...target, offer, intent: this.#intent, size: () => this.#currentSize() }, means, {
      stream: () => (this.#ledger.alive(now()) ? "alive" : this.#link ? "silent" : "none"),
      granted: () => this.#link && this.#dropLink(),
      established: (parts) => this.#begin(parts),
      failed: (error) => {
        this.#error = error;
        if (!this.#link) this.#ledger.lose(now());
        this.#step();
      },
      askToRetry,
      gaveUp: (error) => this.#end({ type: "failed", failure: this.#failure(error) }),
    });
    queueMicrotask(() => this.#active && this.#dialer.start()); // No callback runs before the caller has the object.
  }

  /** Known once the server has granted the opening. */
  get sessionId(): string | undefined {
    return this.#dialer.sessionId;
  }

  get status(): SessionStatus {
    return this.#status;
  }

  /** As of now. It needs `onDeadline`, and an answer from the server. */
  get deadline(): Deadline | undefined {
    return this.#watch?.deadline;
  }

  /** Asks the server for the deadline now, as after a change of the host's limits. If that fails, the last answer stays. */
  async refreshDeadline(): Promise<void> {
    if (this.sessionId) await this.#watch?.ask(this.sessionId);
  }

  /**
   * Takes input, text as UTF-8, with or without a link. It throws, and takes none of it, if more than 16 MiB would be
   * unacknowledged (RES-15). It returns false once the session is closing or over.
   */
  write(input: Uint8Array | string): boolean {
    if (!this.#active) return false;
    const data = typeof input === "string" ? utf8(input) : input;
    if (this.#ledger.kept + data.length > MAX_INPUT) throw new RangeError("more than 16 MiB of input would be waiting");
    this.#ledger.write(data, now());
    this.#step();
    return true;
  }

  /** Resolves once `write` has room for so many bytes, or the session is over. Pace a long input by it. */
  async writable(bytes: number): Promise<void> {
    while (this.#active && this.#ledger.kept && this.#ledger.kept + bytes > MAX_INPUT) {
      await new Promise<void>((resolve) => this.#writers.push(resolve));
    }
  }

  /** Answers a hold: sends all the input that waits, or discards it. */
  release(send: boolean): void {
    this.#ledger.release(send, now());
    this.#step();
  }

  /**
   * Without `resume`, drops all but the newest of the output that has not been taken, as after a Ctrl-C. A browser cannot
   * stop reading, so there this happens by itself at 4 MiB, if the terminal has `skipped`. With `resume` it does nothing.
   */
  skip(): void {
    if (this.#link && !this.#link.resumes) this.#output.skip();
  }

  resize(size: Size): void {
    this.#size = checkSize(size);
    if (this.#link?.send({ type: "resize", ...this.#size })) this.#watch?.active("input");
  }

  /** Ends the session, with or without a link. `ended` says within 10 s whether that was confirmed (RES-27). */
  close(): Promise<SessionEnd> {
    if (!this.#active) return this.ended;
    this.#closing = "frame";
    this.#dialer.stop();
    this.#after(CONFIRMED_MS, () => this.#end({ type: "closed", confirmed: false }));
    const sent = this.#link?.send({ type: "close" });
    if (sent && this.#ledger.alive(now())) this.#after(FRAME_CONFIRMED_MS, () => this.#closeByRoute());
    else this.#closeByRoute();
    return this.ended;
  }

  /** Leaves the session running (RES-23). Input that waits is lost. A close that is under way goes on. */
  detach(): void {
    if (!this.#closing) this.#end({ type: "detached" });
  }

  get #active(): boolean {
    return !this.#closing && !this.#over.signal.aborted;
  }

  #currentSize(): Size {
    return this.#size ?? checkSize(this.#options.terminal.size());
  }

  #begin(parts: Established): void {
    const link = new Link(parts, (frame, replay) => this.#receive(link, frame, replay));
    [this.#link, this.#extensions] = [link, parts.inForce];
    link.stream.ended.then((end) => end.type === "failed" && this.#link === link && this.#lost(end.failure));
    const resume = this.#ledger.begin(link.resumes, now());
    if (resume) link.send(resume);
    if (parts.opening) link.send({ type: "lock", data: parts.opening });
    if (parts.inForce.includes("terminal")) link.send({ type: "terminal", data: this.#facts });
    if (this.#command) link.send({ type: "command", data: this.#command });
    link.send({ type: "start", ...this.#currentSize() });
    this.#watch?.active("input");
    this.refreshDeadline();
    this.#step();
  }

  #receive(link: Link, frame: HostFrame, replay: boolean): void {
    const { terminal } = this.#options;
    secured(() => this.#ledger.receive(frame, now()));
    secured(() => this.#exec?.receive(frame));
    if (frame.type !== "ack") this.#intent.start = undefined; // LCK-10
    const { gap } = this.#ledger;
    this.#dialer.revived();
    if (frame.type === "data") this.#output.push(frame.data, replay);
    else if (frame.type === "replay_begin") this.#output.after(() => terminal.replayBegin?.(gap));
    else if (frame.type === "replay_end") this.#output.after(() => terminal.replayEnd?.());
    else if (frame.type === "exit") {
      if (link.resumes) link.send({ type: "close" }); // RES-26
      this.#end(this.#closing ? { type: "closed", confirmed: true } : { type: "exit", exitCode: frame.exitCode });
    }
    if (frame.type === "data") this.#watch?.active("output");
    if (this.#output.size > SKIP_AT && terminal.skipped) this.skip();
    if (this.#output.size > MAX_UNTAKEN) this.#end({ type: "failed", failure: this.#failure(tooSlow()) });
    this.#step();
  }

  #lost(failure: Failure): void {
    this.#dropLink();
    if (this.#active) this.#dialer.lost(failure);
    else if (this.#over.signal.aborted) return;
    else if (failure.closeCode === 4100) this.#end({ type: "closed", confirmed: true });
    else this.#closeByRoute();
  }

  #dropLink(): void {
    this.#link?.stream.end({ type: "detached" });
    this.#link = undefined;
    this.#exec?.lose();
    this.#ledger.lose(now());
    this.#step();
  }

  /** Does what is due. Every event leads here, so a timer that a background tab delays holds up little. */
  #step(): void {
    clearTimeout(this.#timer);
    for (const wake of this.#writers.splice(0)) wake();
    if (!this.#active) return;
    const [ledger, link, time] = [this.#ledger, this.#link, now()];
    let typed = false;
    if (link) {
      const congested = () => !link.resumes && link.stream.buffered > MAX_BUFFERED;
      const next = () => this.#exec?.next(ledger.drained) ?? ledger.next(time, congested());
      for (let frame = next(); frame && link.send(frame); frame = next()) {
        typed ||= frame.type === "data" || !!this.#exec; // EXE-18
      }
      if (!link.resumes) link.stream.throttle(this.#output.size > ROOM);
      if (!ledger.alive(time)) this.#dialer.start();
      const wait = congested() ? POLL_MS : ledger.wakeAt(time) - time;
      if (Number.isFinite(wait)) this.#timer = setTimeout(() => this.#step(), Math.ceil(wait));
    }
    this.#report(time);
    if (typed) this.#watch?.active("input");
  }

  #report(time: number): void {
    const [link, waiting, { held }] = [this.#ledger.link(time), this.#ledger.waiting(time), this.#ledger];
    if (link !== "down") this.#error = undefined;
    const status: SessionStatus = { link, error: this.#error, waiting, held, extensions: this.#extensions };
    if (Object.entries(status).every(([name, value]) => this.#status[name as keyof SessionStatus] === value)) return;
    this.#status = status;
    this.#options.onStatus?.(status);
  }

  async #closeByRoute(): Promise<void> {
    if (this.#closing === "route") return;
    this.#closing = "route";
    // Without a grant no program has been started.
    const confirmed = !this.sessionId || (await closeByRoute(this.#means.api, this.sessionId, this.#over.signal));
    if (confirmed || !this.#link) this.#end({ type: "closed", confirmed });
  }

  #after(ms: number, call: () => void): void {
    const timer = setTimeout(call, ms);
    this.#over.signal.addEventListener("abort", () => clearTimeout(timer));
  }

  #failure(error: unknown): Failure {
    const failure = error instanceof Failure ? error : new Failure("report", messageOf(error), { cause: error });
    failure.cutOff ||= !!this.#extensions; // DEV-19
    failure.sessionId ??= this.sessionId;
    return failure;
  }

  /** The terminal has thrown, so nothing more can be delivered. */
  #abandon(error: unknown): void {
    this.#resolve({ type: "failed", failure: this.#failure(error) });
    this.#end({ type: "detached" });
  }

  #end(end: SessionEnd): void {
    const first = !this.#over.signal.aborted;
    this.#over.abort();
    this.#dialer.stop();
    if (end.type === "detached" && this.#link?.resumes && !this.#exec) this.#link.send({ type: "detach" });
    this.#dropLink();
    if (end.type === "detached" || end.type === "closed") {
      this.#output.clear();
      this.#resolve(end);
    } else if (first) {
      this.#output.after(() => this.#resolve(end));
    }
  }
}
