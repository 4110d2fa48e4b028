// A browser cannot slow its WebSocket down, so output that outruns the screen has to be dropped.

/** The most that waits to be shown. */
const LIMIT = 4 << 20;
/** The newest output, which a skip keeps. */
const KEPT = 16 << 10;
/** The most that is parsed in one go, between which the page handles keys. */
const SLICE = 4 << 10;

const ESC = 0x1b;
const NEWLINE = 0x0a;
const MODE = /\[\?([\d;]{1,40})([hl])/y;
/** Cursor keys, wrapping, the cursor, the alternate screen, the mouse, focus and bracketed paste. */
const KEPT_MODES = new Set(["1", "7", "25", "47", "1000", "1002", "1003", "1004", "1006", "1047", "1049", "2004"]);
const latin1 = new TextDecoder("latin1");

export interface Piece {
  data: Uint8Array;
  /** It must cause no input (DEV-27). */
  silent: boolean;
}

export const amount = (bytes: number) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

/** Output that waits for the screen. */
export class Backlog {
  /** All the bytes that were ever skipped. */
  skipped = 0;
  #pieces: Piece[] = [];
  #size = 0;
  #unmarked = 0;
  readonly #modes = new Map<string, string>();
  #carry = "";

  push(data: Uint8Array, silent: boolean): void {
    this.#size += data.length;
    for (let at = 0; at < data.length; at += SLICE) {
      const [slice, last] = [data.subarray(at, at + SLICE), this.#pieces.at(-1)];
      // Tiny frames are joined, since each piece costs more memory than its bytes.
      if (last?.silent === silent && last.data.length + slice.length <= 512) last.data = join(last.data, slice);
      else this.#pieces.push({ data: slice, silent });
    }
    if (this.#size > LIMIT) this.skip();
  }

  /** Drops all but the newest output, which then begins with a new line if it holds one. */
  skip(): void {
    if (this.#size <= 4 * KEPT) return;
    let count = 0;
    for (const { data } of this.#pieces) {
      if (this.#size <= KEPT) break;
      this.#drop(data);
      count++;
    }
    this.#pieces.splice(0, count);
    const [first] = this.#pieces;
    if (!first) return;
    const lineEnd = first.data.indexOf(NEWLINE) + 1;
    this.#drop(first.data.subarray(0, lineEnd));
    first.data = first.data.subarray(lineEnd);
  }

  /** The next piece to show. After a skip that is a mark, with the modes that the skipped output set. */
  take(): Piece | undefined {
    if (this.#unmarked) {
      const modes = [...this.#modes].map(([mode, state]) => `\x1b[?${mode}${state}`).join("");
      // CAN ends a sequence that the skip has cut.
      const mark = `\x18${modes}\r\n\x1b[0;7m ${amount(this.#unmarked)} of output skipped \x1b[0m\r\n`;
      this.#forgetSkip();
      return { data: new TextEncoder().encode(mark), silent: true };
    }
    const piece = this.#pieces.shift();
    this.#size -= piece?.data.length ?? 0;
    return piece;
  }

  clear(): void {
    this.#pieces = [];
    this.#size = 0;
    this.#forgetSkip();
  }

  #forgetSkip(): void {
    this.#unmarked = 0;
    this.#modes.clear();
    this.#carry = "";
  }

  #drop(data: Uint8Array): void {
    this.#size -= data.length;
    this.#unmarked += data.length;
    this.skipped += data.length;
    if (!this.#carry && !data.includes(ESC)) return;
    const text = this.#carry + latin1.decode(data);
    this.#carry = "";
    for (let at = text.indexOf("\x1b"); at >= 0; at = text.indexOf("\x1b", at + 1)) {
      MODE.lastIndex = at + 1;
      const [, modes, state = ""] = MODE.exec(text) ?? [];
      if (!modes && text.length - at < 44) this.#carry ||= text.slice(at);
      for (const mode of modes?.split(";").filter((mode) => KEPT_MODES.has(mode)) ?? []) {
        this.#modes.delete(mode); // The order counts: the mouse modes replace each other.
        this.#modes.set(mode, state);
      }
    }
  }
}

function join(a: Uint8Array, b: Uint8Array): Uint8Array {
  const both = new Uint8Array(a.length + b.length);
  both.set(a);
  both.set(b, a.length);
  return both;
}
