import type { IUnicodeVersionProvider } from "@xterm/xterm";
// The host's own table, which a test of internal/screen writes: the first code point and the width of each run.
import runs from "./widths.json";

type Width = 0 | 1 | 2;

const table = new Uint8Array(0x110000);
for (const [index, [first, width = 1]] of runs.entries()) table.fill(width, first, runs[index + 1]?.[0]);

const wcwidth = (codePoint: number) => (table[codePoint] ?? 1) as Width;

/**
 * Counts cells as the host's screen and the C library do, one character at a time. If they differed, a shell would
 * edit another line than the one that shows.
 */
export const widths: IUnicodeVersionProvider = {
  version: "host",
  wcwidth,
  // xterm.js takes the width in bits 1 and 2. Bit 0 says that the character joins the one before it.
  charProperties(codePoint, preceding) {
    const [width, before] = [wcwidth(codePoint), (preceding >> 1) & 3];
    return width === 0 && before > 0 ? (before << 1) | 1 : width << 1;
  },
};
