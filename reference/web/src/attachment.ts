import { utf8 } from "./encoding.ts";
import { ACK_BODY, checkSize, type HostFrame, MAX_DATA, type Size } from "./frames.ts";
import type { Established } from "./handshake.ts";
import { ROOM } from "./ledger.ts";
import { Link } from "./link.ts";
import type { HostInfo } from "./messages.ts";
import { MAX_UNTAKEN, OutputQueue, tooSlow } from "./output.ts";
import type { End, Stream } from "./stream.ts";

const MAX_UNSENT = 16 << 20;

/** The part that shows output. It has the duties of "Hostile output", DEV-25 to DEV-27. */
export interface Terminal {
  /** Asked for the request, and again for `start`, since a step-up takes time (DEV-13). */
  size(): Size;
  /** A piece may end inside a character or an escape sequence. Return a promise to slow the program down. */
  output(data: Uint8Array, replay: boolean): unknown;
  /** Reset the screen here: the replay repeats what may be on it (DEV-17). */
  replayBegin?(): void;
  replayEnd?(): void;
}

/** One channel to a session. Once it has ended, `write`, `resize` and `close` send nothing and return false. */
export class Attachment {
  readonly sessionId: string;
  readonly host: HostInfo;
  /** Resolves after the last output, and never rejects. */
  readonly ended: Promise<End>;
  readonly #stream: Stream;
  readonly #link: Link;
  readonly #terminal: Terminal;
  readonly #output: OutputQueue;
  readonly #locked: boolean;

  constructor({ sessionId, host, stream, channel, opening }: Established, terminal: Terminal) {
    this.#locked = !!opening;
    this.sessionId = sessionId;
    this.host = host;
    this.#stream = stream;
    this.#terminal = terminal;
    let resolve: (end: End) => void;
    this.ended = new Promise((settle) => {
      resolve = settle;
    });
    const abandon = (error: unknown) => resolve({ type: "failed", failure: stream.fail(error) });
    this.#output = new OutputQueue(terminal, () => this.#pace(), abandon);
    stream.ended.then((end) => {
      if (end.type === "detached" || end.type === "closed") resolve(end);
      else this.#output.after(() => resolve(end)); // DEV-16
    });
    this.#link = new Link({ stream, channel, inForce: [] }, (frame, replay) => this.#receive(frame, replay));
    if (opening) this.#link.send({ type: "lock", data: opening }); // LCK-9
    this.#link.send({ type: "start", ...checkSize(terminal.size()) }); // FRM-5
  }

  /** Bytes that the network has not taken yet. Pace a long paste by it. */
  get unsent(): number {
    return this.#stream.buffered;
  }

  /** Sends input, text as UTF-8. It throws, and sends none of it, if more than 16 MiB would be unsent. */
  write(input: Uint8Array | string): boolean {
    if (!this.#stream.open) return false;
    const data = typeof input === "string" ? utf8(input) : input;
    if (this.unsent + data.length > MAX_UNSENT) throw new RangeError("more than 16 MiB of input would be unsent");
    for (let at = 0, length = 0; at < data.length; at += length) {
      length = this.#locked && data.length - at === ACK_BODY ? ACK_BODY / 2 : MAX_DATA;
      this.#link.send({ type: "data", data: data.subarray(at, at + length) }); // FRM-6
    }
    return this.#stream.open;
  }

  resize(size: Size): boolean {
    return this.#link.send({ type: "resize", ...checkSize(size) });
  }

  /** Ends the session. */
  close(): boolean {
    const sent = this.#link.send({ type: "close" });
    if (sent) this.#output.clear();
    this.#stream.end({ type: "closed" });
    return sent;
  }

  /** Leaves the session running (DEV-21). */
  detach(): void {
    if (this.#stream.open) this.#output.clear();
    this.#stream.end({ type: "detached" });
  }

  #receive(frame: HostFrame, replay: boolean): void {
    if (frame.type === "data") this.#output.push(frame.data, replay);
    else if (frame.type === "exit")
      this.#stream.end({ type: "exit", exitCode: frame.exitCode }); // DEV-18
    else if (frame.type === "replay_begin") this.#output.after(() => this.#terminal.replayBegin?.());
    else this.#output.after(() => this.#terminal.replayEnd?.());
    this.#pace();
  }

  /** DEV-45 */
  #pace(): void {
    if (this.#output.size > MAX_UNTAKEN) this.#stream.fail(tooSlow());
    if (this.#stream.open) this.#stream.throttle(this.#output.size > ROOM);
  }
}
