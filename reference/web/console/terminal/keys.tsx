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
  const { Ctrl, Alt } = useShared(held);
  const arrow = (final: string) => {
    const lead = screen.xterm.modes.applicationCursorKeysMode ? "O" : "[";
    held.set({});
    screen.press(Ctrl || Alt ? `\x1b[1;${1 + (Alt ? 2 : 0) + (Ctrl ? 4 : 0)}${final}` : `\x1b${lead}${final}`);
  };
  const key = (label: string, press: () => void, more?: { "aria-label"?: string; "aria-pressed"?: boolean }) => (
    // Taking the focus would put the phone's keyboard away.
    <button key={label} type="button" onMouseDown={(event) => event.preventDefault()} onClick={press} {...more}>
      {label}
    </button>
  );
  return (
    <div class="keys" role="toolbar" aria-label="Keys">
      {key("Esc", () => screen.press("\x1b"))}
      {key("Tab", () => screen.press("\t"))}
      {key("Ctrl", () => held.set({ Alt, Ctrl: !Ctrl }), { "aria-pressed": !!Ctrl })}
      {key("Alt", () => held.set({ Ctrl, Alt: !Alt }), { "aria-pressed": !!Alt })}
      {arrows.map(([name, label, final]) => key(label, () => arrow(final), { "aria-label": name }))}
      {[..."|~/-"].map((char) => key(char, () => screen.press(char)))}
    </div>
  );
}
