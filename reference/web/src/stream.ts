import { closeFailure, Failure, messageOf } from "./failure.ts";

/** What this library uses of a WebSocket. The browser's and that of the `ws` package both fit. */
export interface Socket {
  binaryType: string;
  readonly bufferedAmount: number;
  /** A browser has no way to stop reading. */
  pause?(): void;
  resume?(): void;
  send(data: string | Uint8Array): void;
  close(code: number, reason?: string): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number; reason: string }) => void): void;
  addEventListener(type: "error", listener: () => void): void;
}

export type Dial = (url: string) => Socket;

/** How an attachment ended. Only `exit` says that the program has ended and its output is whole. */
export type End =
  { type: "exit"; exitCode: number } | { type: "detached" | "closed" } | { type: "failed"; failure: Failure };

/**
 * A WebSocket that ends once, after which nothing is sent or received.
 * Each message is handled in full as it arrives, so the close cannot overtake one (DEV-16).
 */
export class Stream {
  readonly ended: Promise<End>;
  /** Who takes the next message of each kind. One that nobody takes is out of turn (WSC-4). */
  onText?: (text: string) => void;
  onBinary?: (message: Uint8Array) => void;
  readonly #socket: Socket;
  #resolve?: (end: End) => void;

  constructor(socket: Socket) {
    this.#socket = socket;
    this.ended = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    socket.binaryType = "arraybuffer";
    socket.addEventListener("message", ({ data }) => this.#receive(data));
    socket.addEventListener("close", ({ code, reason }) => this.fail(closeFailure(code, reason)));
    socket.addEventListener("error", () => {}); // A close follows, but `ws` throws without a listener.
  }

  get open(): boolean {
    return this.#resolve !== undefined;
  }

  get buffered(): number {
    return this.#socket.bufferedAmount;
  }

  /** Stops or goes on reading, where the socket can. */
  throttle(paused: boolean): void {
    if (paused) this.#socket.pause?.();
    else this.#socket.resume?.();
  }

  send(message: string | Uint8Array): void {
    if (this.open) this.#socket.send(message);
  }

  end(end: End, code = 1000, reason?: string): void {
    if (!this.open) return;
    this.#resolve?.(end);
    this.#resolve = undefined;
    this.throttle(false); // The answer to the close has to be read.
    this.#socket.close(code, reason);
  }

  /** Ends the stream. A Failure that this device raised against the peer carries the code to close with. */
  fail(error: unknown): Failure {
    const failure = error instanceof Failure ? error : new Failure("report", messageOf(error), { cause: error });
    failure.cutOff = true;
    if (failure.closeCode === 4104) this.end({ type: "failed", failure }, 4104, "handshake_failed");
    else this.end({ type: "failed", failure }, failure.closeCode === 4002 ? 4002 : 1000);
    return failure;
  }

  #receive(data: unknown): void {
    if (!this.open) return;
    try {
      if (typeof data === "string" && this.onText) this.onText(data);
      else if (data instanceof ArrayBuffer && this.onBinary) this.onBinary(new Uint8Array(data));
      else throw badMessage("it is out of turn");
    } catch (error) {
      this.fail(error);
    }
  }
}

/** WSC-3 */
export const badMessage = (why: string) =>
  new Failure("report", `the server sent a bad message: ${why}`, { closeCode: 4002 });

/** Runs a step of the channel. Whatever goes wrong in it counts as a received 4104 (DEV-14). */
export function secured<T>(step: () => T): T {
  try {
    return step();
  } catch (cause) {
    throw Object.assign(closeFailure(4104, "handshake_failed"), { cause });
  }
}
