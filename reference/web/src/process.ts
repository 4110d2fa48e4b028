import { CONFIRMED_MS, closeByRoute } from "./closing.ts";
import type { Deadline } from "./deadline.ts";
import type { Opening } from "./device.ts";
import { isFinal, type Means } from "./dialer.ts";
import { Exec, type OutputStream, RecordReader, type Signal } from "./exec.ts";
import { Session, type SessionEnd, type SessionOptions, type SessionStatus } from "./session.ts";

export interface ExecOptions extends Omit<SessionOptions, "terminal" | "sessionId">, Opening {
  /** One line for the account's shell. The server does not learn it. */
  command: Uint8Array | string;
  /** Takes output. Return a promise to slow the program down: nothing more comes, of either stream, until it resolves. */
  stdout?(data: Uint8Array): unknown;
  stderr?(data: Uint8Array): unknown;
}

export type ProcessEnd = Exclude<SessionEnd, { type: "detached" }>;

/** A command without a PTY, across any number of channels. `Device.exec` makes one. */
export class Process {
  /** Never rejects. Only `exit` says that the output is whole. After a failure the session is closed, if that can be done. */
  readonly ended: Promise<ProcessEnd>;
  readonly #exec = new Exec();
  readonly #session: Session;

  constructor({ stdout, stderr, ...options }: ExecOptions, means: Means) {
    if (options.command === undefined) throw new TypeError("there is no command");
    const [records, readers] = [new RecordReader(), { stdout, stderr }];
    let over = false;
    const output = async (body: Uint8Array) => {
      for (const { stream, data } of records.read(body)) {
        if (!over && !this.#exec.isShut(stream)) await readers[stream]?.(data);
      }
    };
    const terminal = { size: () => ({ cols: 80, rows: 24 }), output };
    this.#session = new Session({ ...options, sessionId: undefined, terminal }, means, this.#exec);
    this.ended = this.#session.ended.then(async (end) => {
      over = true;
      if (end.type === "failed" && this.sessionId && !isFinal(end.failure)) {
        await closeByRoute(means.api, this.sessionId, AbortSignal.timeout(CONFIRMED_MS)); // EXE-17
      }
      return end as ProcessEnd;
    });
  }

  get sessionId(): string | undefined {
    return this.#session.sessionId;
  }

  get status(): SessionStatus {
    return this.#session.status;
  }

  get deadline(): Deadline | undefined {
    return this.#session.deadline;
  }

  /** As `Session.write`, but input is never held. It throws after `endInput`. */
  write(input: Uint8Array | string): boolean {
    if (this.#exec.inputEnded) throw new Error("the input has ended");
    return this.#session.write(input);
  }

  writable(bytes: number): Promise<void> {
    return this.#session.writable(bytes);
  }

  /** Ends the input, behind all that was written. A program that reads its input waits for this. */
  endInput(): void {
    this.#exec.inputEnded = true;
    this.#flush();
  }

  /** Sends a signal to the program's process group, ahead of input that waits, or else once there is a link. */
  signal(signal: Signal): void {
    this.#exec.signal(signal);
    this.#flush();
  }

  /** No more of this stream is wanted. The program's next write to it fails, as in a pipeline. */
  shut(stream: OutputStream): void {
    this.#exec.shut(stream);
    this.#flush();
  }

  /** Ends the session and its processes, as `Session.close` does. */
  close(): Promise<ProcessEnd> {
    this.#session.close();
    return this.ended;
  }

  /** Any write has the session send what is due. */
  #flush(): void {
    this.#session.write("");
  }
}
