import { Shared } from "../state.ts";
import { explain } from "../words/errors.ts";
import { Connection, type Opening } from "./connection.ts";
import { type Held, withModifiers } from "./keys.tsx";
import { Screen } from "./screen.ts";
import { confirmLink } from "./warnings.tsx";

export interface Parts {
  screen: Screen;
  connection: Connection;
  held: Shared<Held>;
  hint: Shared<string>;
  /** How often the person has copied. */
  copies: Shared<number>;
  finding: Shared<boolean>;
}

const refused = (hint: Shared<string>) => () => hint.set("The browser did not allow access to the clipboard.");
export const copy = ({ screen, hint, copies }: Parts) =>
  navigator.clipboard.writeText(screen.textToCopy()).then(() => copies.set(copies.value + 1), refused(hint));
export const paste = ({ screen, hint }: Parts) =>
  navigator.clipboard.readText().then((text) => screen.paste(text), refused(hint));

export const isFindKey = (event: KeyboardEvent) =>
  event.key.toUpperCase() === "F" && (event.metaKey || (event.ctrlKey && event.shiftKey));

/** Handles the keys that are the page's own. It returns whether the terminal gets the key. */
function shortcut(event: KeyboardEvent, parts: Parts): boolean {
  const key = isFindKey(event) ? "F" : event.ctrlKey && event.shiftKey && event.key.toUpperCase();
  if (key !== "C" && key !== "F" && key !== "M") return key !== "V"; // The browser pastes.
  event.preventDefault();
  if (event.type !== "keydown") return false;
  if (key === "C") copy(parts);
  if (key === "F") parts.finding.set(true);
  if (key === "M") document.querySelector<HTMLElement>(".bar :is(a, input)")?.focus();
  return false;
}

/** Joins a screen, a connection and the keyboard, until the signal ends them. */
export function setUp(element: HTMLElement, target: Opening | string, signal: AbortSignal): Parts {
  const screen = new Screen(element, confirmLink);
  const connection = new Connection(screen, target);
  const parts = {
    screen,
    connection,
    held: new Shared<Held>({}),
    hint: new Shared(""),
    copies: new Shared(0),
    finding: new Shared(false),
  };
  const write = (input: string | Uint8Array) => {
    try {
      connection.write(input);
    } catch (error) {
      parts.hint.set(`That was not sent. ${explain(error)}`);
    }
  };
  screen.onInput = (input) => {
    const { Ctrl, Alt } = parts.held.value;
    if (!(Ctrl || Alt) || typeof input !== "string" || input.length > 1) return write(input);
    parts.held.set({});
    screen.press(withModifiers(input, { Ctrl, Alt }));
  };
  // The letter after Ctrl or Alt begins no word.
  screen.composition.onChange = () => {
    const { Ctrl, Alt } = parts.held.value;
    if (Ctrl || Alt) screen.composition.finish();
  };
  screen.xterm.attachCustomKeyEventHandler((event) => shortcut(event, parts));
  screen.xterm.textarea?.setAttribute("aria-description", "Control+Shift+M leaves the terminal.");
  const onPaste = (event: ClipboardEvent) => {
    event.preventDefault();
    event.stopPropagation();
    screen.paste(event.clipboardData?.getData("text/plain") ?? "");
  };
  element.addEventListener("paste", onPaste, { capture: true, signal });
  // Ctrl-W deletes a word in a shell, and closes the tab in a browser.
  const onUnload = (event: Event) =>
    ["attached", "waiting", "closing"].includes(connection.status.value.phase) && event.preventDefault();
  addEventListener("pagehide", () => connection.detach(), { signal }); // RES-23
  addEventListener("beforeunload", onUnload, { signal });
  signal.addEventListener("abort", () => {
    connection.dispose();
    screen.dispose();
  });
  return parts;
}
