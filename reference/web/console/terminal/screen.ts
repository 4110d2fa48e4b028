import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal as Xterm } from "@xterm/xterm";
import type { Size, Terminal } from "../../src/index.ts";
import { Shared } from "../state.ts";
import { Backlog } from "./backlog.ts";
import "./inline-styles.ts";
import { dark, light } from "./theme.ts";

const RESET = new TextEncoder().encode("\x18\x1bc");

/**
 * The terminal on the page. It has no handler for the clipboard and answers no window query, which is how
 * xterm.js comes (DEV-25, DEV-26).
 */
export class Screen implements Terminal {
  readonly xterm: Xterm;
  /** The bytes that were skipped, kept outside the terminal, where the mark soon scrolls away. */
  readonly skipped = new Shared(0);
  onInput?: (input: string | Uint8Array) => void;
  readonly #backlog = new Backlog();
  readonly #stop = new AbortController();
  #writing = false;
  #silent = false;
  #key?: string;

  constructor(parent: HTMLElement, openLink: (url: string) => void) {
    const darkScheme = matchMedia("(prefers-color-scheme: dark)");
    this.xterm = new Xterm({
      allowProposedApi: true, // For the Unicode widths.
      fontFamily: getComputedStyle(parent).getPropertyValue("--mono"),
      fontSize: innerWidth < 600 ? 13 : 14,
      lineHeight: 1.1, // Any less clips the underscore in some fonts.
      linkHandler: { activate: (_, url) => openLink(url) },
      minimumContrastRatio: 3,
      scrollback: 10_000,
    });
    const setTheme = () => {
      this.xterm.options.theme = darkScheme.matches ? dark : light;
    };
    setTheme();
    darkScheme.addEventListener("change", setTheme, this.#stop);
    this.xterm.loadAddon(new Unicode11Addon());
    this.xterm.unicode.activeVersion = "11";
    this.xterm.open(parent);
    this.#follow(parent);
    this.xterm.onKey(({ key }) => {
      this.#key = key;
    });
    this.xterm.onData((data) => this.#input(data));
    this.xterm.onBinary((data) => this.onInput?.(Uint8Array.from(data, (char) => char.charCodeAt(0))));
  }

  size(): Size {
    return { cols: this.xterm.cols, rows: this.xterm.rows };
  }

  output(data: Uint8Array, replay: boolean): void {
    this.#backlog.push(data, replay);
    if (!this.#writing) this.#writeNext();
  }

  replayBegin(): void {
    this.#backlog.clear();
    this.output(RESET, true); // DEV-17
  }

  /** Types as the keyboard does. */
  press(key: string): void {
    this.#key = key;
    this.xterm.input(key);
  }

  /** The selection, or else what shows, since a finger cannot select. */
  textToCopy(): string {
    const { active } = this.xterm.buffer;
    const line = (_: unknown, row: number) => active.getLine(active.viewportY + row)?.translateToString(true);
    return this.xterm.getSelection() || Array.from({ length: this.xterm.rows }, line).join("\n").trimEnd();
  }

  /** An ESC in the text could end a bracketed paste early, and have the rest run. */
  paste(text: string): void {
    this.xterm.paste(text.replaceAll("\x1b", ""));
  }

  dispose(): void {
    this.#stop.abort();
    this.#backlog.clear();
    this.xterm.dispose();
  }

  #follow(parent: HTMLElement): void {
    const fit = new FitAddon();
    const observer = new ResizeObserver(() => fit.fit());
    this.xterm.loadAddon(fit);
    fit.fit();
    observer.observe(parent);
    this.#stop.signal.onabort = () => observer.disconnect();
  }

  #input(data: string): void {
    // Every answer of xterm.js begins with ESC, so keys and pastes go through even during a replay.
    const typed = data === this.#key || !data.startsWith("\x1b") || data.startsWith("\x1b[200~");
    this.#key = undefined;
    if (this.#silent && !typed) return; // DEV-27
    if (data === "\x03") this.#backlog.skip();
    this.onInput?.(data);
  }

  #writeNext(): void {
    const piece = this.#backlog.take();
    this.#writing = !!piece;
    this.#silent = !!piece?.silent;
    if (this.#backlog.skipped !== this.skipped.value) this.skipped.set(this.#backlog.skipped);
    if (piece) this.xterm.write(piece.data, () => this.#writeNext());
  }
}
