import type { ITheme } from "@xterm/xterm";

const names = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];

function theme(background: string, foreground: string, selection: string, normal: string, bright: string): ITheme {
  const colours = names.flatMap((name, index) => [
    [name, normal.split(" ")[index]],
    [`bright${name.charAt(0).toUpperCase()}${name.slice(1)}`, bright.split(" ")[index]],
  ]);
  const base = { background, foreground, cursor: foreground, cursorAccent: background, selectionBackground: selection };
  return { ...base, ...Object.fromEntries(colours) };
}

// The backgrounds are --surface of the style sheet.
export const dark = theme(
  "#1a1f1d",
  "#e4e9e6",
  "#35594a",
  "#2c3330 #f08579 #7fcf9f #e3c46b #82b4f0 #d3a0e6 #6fcfd0 #cdd4d0",
  "#85918b #ffa79d #a2e6bb #f5dc92 #a8ccfa #e6c0f4 #9be5e5 #ffffff",
);

export const light = theme(
  "#ffffff",
  "#1c2420",
  "#bfe0d0",
  "#1c2420 #b3261e #1d6f42 #7f5c00 #1f5bb5 #8a3aa6 #0b6e75 #c9cfcb",
  "#5b6660 #cf3a30 #23824e #946c00 #2c6fd1 #a04cbf #0f7f87 #f1f3f1",
);

/** The marks of a search. They suit both themes, since the minimum contrast darkens the text on them. */
export const matches = {
  matchBackground: "#f5dc92",
  matchOverviewRuler: "#f5dc92",
  activeMatchColorOverviewRuler: "#ff9632",
};
