import { concatBytes } from "@noble/hashes/utils.js";
import { Failure } from "./failure.ts";
import type { Size } from "./frames.ts";

/** What is handed on in one call, unless a single frame is longer. */
const PIECE = 32 << 10;
const MAX_JOINED = 1024;
/** The bound of DEV-45. Only a socket that cannot stop reading gets there, and only without `resume`. */
export const MAX_UNTAKEN = 8 << 20;

/** The stream ends as if the relay had found the device too slow. */
export const tooSlow = () => new Failure("reattach", "the output was taken too slowly", { cutOff: true });

/** The part that shows a session's output. It has the duties of "Hostile output", DEV-25 to DEV-27. */
export interface SessionTerminal {
  /** The size, until `resize` gives another. */
  size(): Size;
  /**
   * A piece may end inside a character or an escape sequence. Return a promise to slow the program down: the piece
   * counts as taken, and the next one comes, once that has resolved.
   */
  output(data: Uint8Array, replay: boolean): unknown;
  /** Reset the screen here. With `gap`, tell the person that output may be missing (RES-14). */
  replayBegin?(gap: boolean): void;
  replayEnd?(): void;
  /** Output was dropped here, as `Session.skip` says. A terminal that has this method agrees to that. */
  skipped?(bytes: number): void;
}

type Piece = { data: Uint8Array; replay: boolean };

/** Output that has been received, on its way to the terminal. It outlives the channel that brought it (RES-14). */
export class OutputQueue {
  /** The bytes that wait, apart from the piece that the terminal has. */
  size = 0;
  readonly #terminal: SessionTerminal;
  readonly #taken: (length: number) => void;
  readonly #failed: (error: unknown) => void;
  #items: (Piece | (() => void))[] = [];
  #delivering = false;

  constructor(terminal: SessionTerminal, taken: (length: number) => void, failed: (error: unknown) => void) {
    this.#terminal = terminal;
    this.#taken = taken;
    this.#failed = failed;
  }

  push(data: Uint8Array, replay: boolean): void {
    this.size += data.length;
    this.#items.push({ data, replay });
    this.#deliver();
  }

  /** Calls a function once all that came before it has been taken. */
  after(call: () => void): void {
    this.#items.push(call);
    this.#deliver();
  }

  /** Drops all but the newest of the output that waits, and tells the terminal in its place. */
  skip(): void {
    let bytes = 0;
    const firstKept = this.#items.findIndex((item) => {
      const length = typeof item === "function" ? 0 : item.data.length;
      if (this.size - bytes - length < PIECE) return true;
      bytes += length;
      return false;
    });
    if (!bytes) return;
    const calls = this.#items.splice(0, firstKept).filter((item) => typeof item === "function");
    this.#items.unshift(...calls, () => this.#terminal.skipped?.(bytes));
    this.size -= bytes;
    this.#taken(bytes);
  }

  clear(): void {
    this.#items = [];
    this.size = 0;
  }

  async #deliver(): Promise<void> {
    if (this.#delivering) return;
    this.#delivering = true;
    try {
      for (let item = this.#take(); item; item = this.#take()) {
        if (typeof item === "function") {
          item();
        } else {
          const { length } = item.data;
          await this.#terminal.output(item.data, item.replay);
          this.#taken(length);
        }
      }
    } catch (error) {
      this.#failed(error);
    }
    this.#delivering = false;
  }

  /** Small frames are joined, since a terminal may spend a timer on each call. */
  #take() {
    const [first] = this.#items;
    if (typeof first !== "object") return this.#items.shift();
    const parts: Uint8Array[] = [];
    let length = 0;
    for (const item of this.#items) {
      if (typeof item === "function" || item.replay !== first.replay || parts.length === MAX_JOINED) break;
      if (length && length + item.data.length > PIECE) break;
      parts.push(item.data);
      length += item.data.length;
    }
    this.#items.splice(0, parts.length);
    this.size -= length;
    return { data: concatBytes(...parts), replay: first.replay };
  }
}
