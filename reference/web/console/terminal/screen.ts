import { FitAddon } from "@xterm/addon-fit";
import { Terminal as Xterm } from "@xterm/xterm";
import type { SessionTerminal, Size } from "../../src/index.ts";
import { Shared } from "../state.ts";
import { Attention } from "./attention.ts";
import { Composition } from "./composition.ts";
import "./inline-styles.ts";
import { scrollBySwipe } from "./swipe.ts";
import { dark, light } from "./theme.ts";
import { widths } from "./widths.ts";

/** Ends a sequence that was cut. */
const CANCEL = "\x18";
/** A full reset of xterm.js leaves the cursor hidden and the colours changed, so those follow it (SCR-1). */
const RESET = "\x1bc\x1b[?25h\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07";
/** The most that is parsed in one go, between which the page handles keys. */
const SLICE = 4 << 10;

type Internals = { _core: { _writeBuffer: { handleUserInput(): void } } };

/**
 * The terminal on the page. It has no handler for the clipboard and answers no window query, which is how
 * xterm.js comes (DEV-25, DEV-26).
 */
export class Screen implements SessionTerminal {
  readonly xterm: Xterm;
  readonly attention: Attention;
  readonly composition: Composition;
  /** Says that output may be missing. It stands outside the terminal, where a mark would soon scroll away. */
  readonly gap = new Shared("");
  /** How many replays have been drawn. */
  readonly replays = new Shared(0);
  onInput?: (input: string | Uint8Array) => void;
  readonly #stop = new AbortController();
  #used = false;
  #silent = false;
  #key?: string;

  constructor(parent: HTMLElement, openLink: (url: string) => void) {
    const darkScheme = matchMedia("(prefers-color-scheme: dark)");
    this.xterm = new Xterm({
      allowProposedApi: true, // For the widths, and the marks of a search.
      fontFamily: getComputedStyle(parent).getPropertyValue("--mono"),
      fontSize: innerWidth < 600 ? 13 : 14,
      lineHeight: 1.1, // Any less clips the underscore in some fonts.
      linkHandler: { activate: (_, url) => openLink(url) },
      minimumContrastRatio: 4.5, // Programs such as htop choose their colours for a dark theme.
      scrollback: 10_000,
      windowOptions: { pushTitle: true, popTitle: true }, // An editor puts the title back with these.
    });
    const setTheme = () => {
      this.xterm.options.theme = darkScheme.matches ? dark : light;
    };
    setTheme();
    darkScheme.addEventListener("change", setTheme, this.#stop);
    this.xterm.unicode.register(widths);
    this.xterm.unicode.activeVersion = widths.version;
    this.xterm.open(parent);
    this.attention = new Attention(this.xterm, () => !this.#silent, this.#stop.signal);
    this.composition = new Composition(this.xterm);
    scrollBySwipe(this.xterm, this.#stop.signal);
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

  /** Resolves once xterm.js has written the data, so that the program runs no faster than the screen. */
  output(data: Uint8Array, replay: boolean): Promise<void> {
    [this.#used, this.#silent] = [true, replay];
    // xterm.js writes from a timer, unless a key was just pressed. A hidden tab's timers may fire only once a minute.
    if (document.hidden) (this.xterm as unknown as Internals)._core._writeBuffer.handleUserInput();
    const slice = document.hidden ? data.length : SLICE;
    return new Promise((resolve) => {
      const done = () => {
        this.#silent = false;
        resolve();
      };
      for (let at = 0; at < data.length; at += slice) {
        this.xterm.write(data.subarray(at, at + slice), at + slice < data.length ? undefined : done);
      }
    });
  }

  /** DEV-17, RES-14. The screen may also hold the output of an earlier session object. */
  replayBegin(gap: boolean): void {
    this.xterm.write(CANCEL + RESET);
    if (gap || this.#used)
      this.gap.set("Output may be missing: the screen was drawn again from what the host has kept.");
  }

  replayEnd(): void {
    this.replays.set(this.replays.value + 1);
  }

  skipped(): void {
    this.xterm.write(`${CANCEL}\r\n`);
    this.gap.set("Output is missing: it came faster than it could be shown, and this host cannot slow it down.");
  }

  /** Types as the keyboard does. */
  press(key: string): void {
    this.#key = key;
    this.xterm.input(key);
  }

  /** The selection, or else the lines that show, since a finger cannot select. A line that wraps is taken whole. */
  textToCopy(): string {
    const { xterm } = this;
    if (xterm.hasSelection()) return xterm.getSelection();
    const { active } = xterm.buffer;
    let [first, last] = [active.viewportY, active.viewportY + xterm.rows - 1];
    while (first > 0 && active.getLine(first)?.isWrapped) first--;
    while (last + 1 < active.length && active.getLine(last + 1)?.isWrapped) last++;
    xterm.selectLines(first, last);
    const text = xterm.getSelection().trimEnd();
    xterm.clearSelection();
    return text;
  }

  /** An ESC in the text could end a bracketed paste early, and have the rest run. */
  paste(text: string): void {
    this.composition.finish();
    this.xterm.paste(text.replaceAll("\x1b", ""));
  }

  dispose(): void {
    this.#stop.abort();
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
    this.onInput?.(data);
  }
}
