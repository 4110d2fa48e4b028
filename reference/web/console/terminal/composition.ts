import type { Terminal } from "@xterm/xterm";

/** The word that a phone's keyboard is composing. xterm.js sends it only once the keyboard ends it. */
export class Composition {
  /** Called with each change of the word. */
  onChange?: () => void;
  readonly #xterm: Terminal;
  readonly #field: HTMLTextAreaElement;
  #word?: string;

  constructor(xterm: Terminal) {
    this.#xterm = xterm;
    this.#field = xterm.textarea as HTMLTextAreaElement;
    this.#field.addEventListener("compositionupdate", ({ data }) => {
      this.#word = data;
    });
    this.#field.addEventListener("compositionend", () => {
      this.#word = undefined;
    });
    this.#field.addEventListener("input", () => this.#word && this.onChange?.());
  }

  /** Sends the word as it stands, and has the keyboard begin afresh. */
  finish(): void {
    const word = this.#word;
    // Without a word too: xterm.js would take a later emptying for a Backspace.
    this.#field.value = "";
    if (word === undefined) return;
    this.#field.dispatchEvent(new CompositionEvent("compositionend")); // Chromium ends it without saying so.
    this.#xterm.input(word);
  }
}
