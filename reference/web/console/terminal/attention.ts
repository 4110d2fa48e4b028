import type { Terminal } from "@xterm/xterm";
import { Shared } from "../state.ts";

/** The least time from one notification to that of a message, and to that of a mere bell. */
const MESSAGE_GAP_MS = 3000;
const BELL_GAP_MS = 30_000;

/** Android allows notifications only from a service worker, and iOS only in an installed app. */
const supported = "Notification" in window && !navigator.userAgent.includes("Android");

export const mayAskToNotify = () => supported && Notification.permission === "default";

/** A program's text as one short line, which cannot turn round the words beside it. */
function line(text: string, most: number): string {
  const head = text.slice(0, 4 * most).replace(/\p{Bidi_Control}/gu, "");
  const chars = [...head.replace(/[\s\p{Cc}]+/gu, " ").trim()];
  return chars.length > most ? `${chars.slice(0, most - 1).join("")}…` : chars.join("");
}

/** What a program tells a person who is looking elsewhere: its title, its bell and its messages. None leaves the browser. */
export class Attention {
  readonly title = new Shared("");
  /** The program has called since the person last looked. */
  readonly called = new Shared(false);
  /** Heads each notification, so that no program can pose as another session. */
  sender = "Bothy";
  readonly #live: () => boolean;
  #shown?: Notification;
  #shownAt = Number.NEGATIVE_INFINITY;
  #timer?: number;

  /** `live` is false during a replay, whose calls are old. */
  constructor(xterm: Terminal, live: () => boolean, signal: AbortSignal) {
    this.#live = live;
    xterm.onTitleChange((title) => this.title.set(line(title, 80)));
    xterm.onBell(() => this.#call(""));
    xterm.parser.registerOscHandler(9, (text) => {
      if (!/^\d{1,2}(;|$)/.test(text)) this.#call(text); // A number begins a command of ConEmu, such as for progress.
      return true;
    });
    xterm.parser.registerOscHandler(777, (text) => {
      const [command, title, ...body] = text.split(";");
      if (command === "notify") this.#call([title, body.join(";")].filter(Boolean).join(": "));
      return true;
    });
    addEventListener("focus", () => this.#clear(), { signal });
    signal.addEventListener("abort", () => this.#clear());
  }

  #call(message: string): void {
    if (!this.#live() || document.hasFocus()) return;
    if (!this.called.value) this.called.set(true);
    if (!supported || Notification.permission !== "granted") return;
    const wait = this.#shownAt + (message ? MESSAGE_GAP_MS : BELL_GAP_MS) - performance.now();
    if (wait > 0 && !message) return;
    // Of messages that come too fast, the last one shows.
    clearTimeout(this.#timer);
    if (wait > 0) this.#timer = window.setTimeout(() => this.#show(message), wait);
    else this.#show(message);
  }

  #show(message: string): void {
    this.#shown?.close();
    this.#shown = new Notification(this.sender, { body: line(message, 200) || "The program rang the bell." });
    this.#shown.onclick = () => window.focus();
    this.#shownAt = performance.now();
  }

  #clear(): void {
    clearTimeout(this.#timer);
    this.#shown?.close();
    this.#shownAt = Number.NEGATIVE_INFINITY;
    this.called.set(false);
  }
}
