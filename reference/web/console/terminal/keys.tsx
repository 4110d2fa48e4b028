import { type Shared, useShared } from "../state.ts";
import type { Screen } from "./screen.ts";

/** The modifiers that are held for the next key. */
export interface Held {
  Ctrl?: boolean;
  Alt?: boolean;
}

export function withModifiers(key: string, { Ctrl, Alt }: Held): string {
  const control = Ctrl && /^[ @-_a-z]$/.test(key) ? String.fromCharCode(key.charCodeAt(0) & 0x1f) : key;
  return Alt ? `\x1b${control}` : control;
}

const arrows = [
  ["Left", "←", "D"],
  ["Down", "↓", "B"],
  ["Up", "↑", "A"],
  ["Right", "→", "C"],
] as const;

/** The keys that a phone's keyboard lacks or hides. */
export function KeyRow({ screen, held }: { screen: Screen; held: Shared<Held> }) {
  const { xterm } = screen;
  const { Ctrl, Alt } = useShared(held);
  const modifiers = Ctrl || Alt ? `;${1 + (Alt ? 2 : 0) + (Ctrl ? 4 : 0)}` : "";
  const sequence = (rest: string) => {
    held.set({});
    screen.press(`\x1b${rest}`);
  };
  const arrow = (final: string) =>
    sequence(modifiers ? `[1${modifiers}${final}` : `${xterm.modes.applicationCursorKeysMode ? "O" : "["}${final}`);
  // A shell has no use for these keys, so there they turn the pages of the history.
  const page = (direction: number, code: number) =>
    modifiers || xterm.buffer.active.type === "alternate"
      ? sequence(`[${code}${modifiers}~`)
      : xterm.scrollPages(direction);
  const key = (label: string, press: () => void, more?: { "aria-label"?: string; "aria-pressed"?: boolean }) => {
    const onClick = () => {
      screen.composition.finish();
      press();
    };
    return (
      <button key={label} type="button" onClick={onClick} {...more}>
        {label}
      </button>
    );
  };
  return (
    <div class="keys" role="toolbar" aria-label="Keys">
      {key("Esc", () => screen.press("\x1b"))}
      {key("Tab", () => screen.press("\t"))}
      {key("Ctrl", () => held.set({ Alt, Ctrl: !Ctrl }), { "aria-pressed": !!Ctrl })}
      {key("Alt", () => held.set({ Ctrl, Alt: !Alt }), { "aria-pressed": !!Alt })}
      {[..."|~/-"].map((char) => key(char, () => screen.press(char)))}
      {arrows.map(([name, label, final]) => key(label, () => arrow(final), { "aria-label": name }))}
      {key("PgUp", () => page(-1, 5), { "aria-label": "Page up" })}
      {key("PgDn", () => page(1, 6), { "aria-label": "Page down" })}
    </div>
  );
}
