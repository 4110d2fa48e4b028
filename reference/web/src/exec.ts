import { utf8 } from "./encoding.ts";
import { Failure } from "./failure.ts";
import { type ExecFrame, type HostFrame, MAX_DATA } from "./frames.ts";

export const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGKILL: 9, SIGUSR1: 10, SIGUSR2: 12, SIGTERM: 15 } as const;
export const STREAMS = { stdout: 1, stderr: 2 } as const;
export type Signal = keyof typeof SIGNALS;
export type OutputStream = keyof typeof STREAMS;

/** The body of a `command` frame (EXE-1). */
export function encodeCommand(command: Uint8Array | string): Uint8Array {
  const data = typeof command === "string" ? utf8(command) : Uint8Array.from(command);
  if (data.length > 0 && data.length <= MAX_DATA && !data.includes(0)) return data;
  throw new RangeError("a command is 1 to 65,518 bytes, none of them 0");
}

export const EXEC_REFUSED = "exec_refused";

/** Throws if a command was asked for, and the answer means that a shell would get its input (EXE-4). */
export function checkCommandRuns(offer: readonly string[], inForce: readonly string[]): void {
  const needed = offer.includes("exec") ? ["exec", "resume"] : offer.filter((name) => name === "exec-pty");
  if (needed.every((name) => inForce.includes(name))) return;
  throw new Failure("report", "this host or its server does not run commands", { reason: EXEC_REFUSED });
}

/** Takes the host's stream of records apart, wherever it is cut, and throws on a bad one (EXE-10). */
export class RecordReader {
  #header: number[] = [];
  #stream: OutputStream = "stdout";
  #left = 0;

  read(body: Uint8Array): { stream: OutputStream; data: Uint8Array }[] {
    const pieces = [];
    for (let at = 0; at < body.length; ) {
      const data = body.subarray(at, at + (this.#left || 1));
      at += data.length;
      if (this.#left) {
        this.#left -= data.length;
        pieces.push({ stream: this.#stream, data });
      } else {
        this.#header.push(...data);
        this.#readHeader();
      }
    }
    return pieces;
  }

  /** `exit` has come. */
  end(): void {
    if (this.#left || this.#header.length) throw new Error("exit comes inside a record");
  }

  #readHeader(): void {
    const [stream, high = 0, low] = this.#header;
    if (stream !== STREAMS.stdout && stream !== STREAMS.stderr) throw new Error("a record is of no stream");
    if (low === undefined) return;
    [this.#header, this.#stream, this.#left] = [[], stream === STREAMS.stdout ? "stdout" : "stderr", high * 256 + low];
    if (!this.#left) throw new Error("a record is empty");
  }
}

/** What `exec` adds to the ledger: the frames that each channel repeats (EXE-13 to EXE-15). It does no I/O. */
export class Exec {
  inputEnded = false;
  readonly #records = new RecordReader();
  /** The latest frame for each signal and each stream. */
  readonly #latest = new Map<Signal | OutputStream, ExecFrame>();
  /** What this channel has yet to carry. It is missing until `resumed`. */
  #due?: { frames: ExecFrame[]; eof: boolean };

  signal(name: Signal): void {
    if (!Object.hasOwn(SIGNALS, name)) throw new TypeError(`a signal is one of ${Object.keys(SIGNALS).join(", ")}`);
    const last = this.#latest.get(name);
    this.#ask(name, { type: "signal", signal: SIGNALS[name], count: last?.type === "signal" ? last.count + 1 : 1 });
  }

  shut(name: OutputStream): void {
    if (!Object.hasOwn(STREAMS, name)) throw new TypeError("a stream is stdout or stderr");
    if (!this.isShut(name)) this.#ask(name, { type: "shut", stream: STREAMS[name] });
  }

  isShut(name: OutputStream): boolean {
    return this.#latest.has(name);
  }

  /** The channel is gone. */
  lose(): void {
    this.#due = undefined;
  }

  /** Throws on a frame that must be refused, before any of it is delivered. */
  receive(frame: HostFrame): void {
    if (frame.type === "data") this.#records.read(frame.data);
    else if (frame.type === "exit") this.#records.end();
    else if (frame.type === "resumed") this.#due = { frames: [...this.#latest.values()], eof: true };
  }

  /** The next frame to send, if one is due. `drained` says that all input has left on this channel. */
  next(drained: boolean): ExecFrame | undefined {
    const due = this.#due;
    if (!due?.eof || due.frames.length || !this.inputEnded || !drained) return due?.frames.shift();
    due.eof = false;
    return { type: "eof" };
  }

  #ask(name: Signal | OutputStream, frame: ExecFrame): void {
    this.#latest.set(name, frame);
    this.#due?.frames.push(frame);
  }
}
