// Shows output on xterm.js for the Go tests. Each line of input is a job, and is answered by one
// line: what the terminal holds after each of the job's steps.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(process.argv[2]);
const { Terminal } = require("@xterm/headless");
// The console's own widths, which Node cannot import as they are.
const [bundle] = require("esbuild").buildSync({
  entryPoints: [require.resolve("./console/terminal/widths.ts")],
  bundle: true,
  format: "esm",
  write: false,
}).outputFiles;
const { widths } = await import(`data:text/javascript,${encodeURIComponent(bundle.text)}`);
const flags = ["isBold", "isDim", "isItalic", "isBlink", "isInverse", "isInvisible", "isStrikethrough", "isOverline"];

const links = []; // xterm.js forgets an address when the row in which its link began is deleted

function look(cell) {
  if (!cell.fg && !cell.bg) return "";
  const parts = flags.filter((flag) => cell[flag]());
  if (!cell.isFgDefault()) parts.push(`fg ${cell.getFgColorMode() >> 24}:${cell.getFgColor()}`);
  if (!cell.isBgDefault()) parts.push(`bg ${cell.getBgColorMode() >> 24}:${cell.getBgColor()}`);
  const link = cell.hasExtendedAttrs() && cell.extended.urlId;
  if (link) parts.push(links[link]);
  else if (cell.isUnderline()) parts.push(`underline ${cell.getUnderlineStyle()} ${cell.getUnderlineColor()}`);
  return parts.join(" ");
}

function rows(term, buffer) {
  const cell = buffer.getNullCell();
  return Array.from({ length: buffer.length }, (_, y) => {
    const line = buffer.getLine(y);
    let [text, fg, bg, last] = ["", 0, 0, ""];
    for (let x = 0; x < term.cols; x += cell.getWidth() || 1) {
      line.getCell(x, cell);
      if (cell.fg !== fg || cell.bg !== bg || cell.hasExtendedAttrs()) {
        const now = look(cell);
        if (now !== last) text += `<${now}>`;
        [fg, bg, last] = [cell.fg, cell.bg, now];
      }
      text += cell.getChars() || " ";
    }
    return text.trimEnd();
  });
}

function snapshot(term, heard) {
  const { _core: core, buffer } = term;
  const { x, y, scrollTop, scrollBottom, tabs } = core.buffer;
  const state = {
    ...term.modes,
    ...core.coreService.decPrivateModes,
    page: buffer.active.type,
    hidden: core.coreService.isCursorHidden,
    mouse: core.coreMouseService.activeEncoding,
    newline: term.options.convertEol,
    blink: term.options.cursorBlink,
    margins: [scrollTop, scrollBottom],
    tabs: Object.keys(tabs).filter((stop) => stop > 0 && stop < term.cols).join(),
    pen: look(core._inputHandler.getAttrData()),
    title: core._inputHandler._windowTitle,
    colours: heard.colours,
  };
  return {
    Main: rows(term, buffer.normal),
    Alternate: rows(term, buffer.alternate),
    Top: buffer.normal.baseY,
    X: x,
    Y: y,
    State: JSON.stringify(state),
    Noise: heard.noise,
  };
}

for await (const line of createInterface({ input: process.stdin })) {
  const job = JSON.parse(line);
  const term = new Terminal({
    cols: job.Cols,
    rows: job.Rows,
    scrollback: job.History,
    allowProposedApi: true,
    logLevel: "off",
    windowOptions: { pushTitle: true, popTitle: true },
  });
  term.unicode.register(widths);
  term.unicode.activeVersion = widths.version;
  const service = term._core._oscLinkService;
  const register = service.registerLink.bind(service);
  service.registerLink = (link) => {
    const id = register(link);
    links[id] = link.uri;
    return id;
  };
  const heard = { noise: 0, colours: {} };
  term.onBell(() => heard.noise++);
  term.onData(() => heard.noise++);
  term._core._inputHandler.onColor((events) => {
    for (const { type, index, color } of events) {
      if (type === 0) heard.noise++;
      else if (type === 1) heard.colours[index] = color;
      else for (const key in heard.colours) if (index === undefined ? key < 256 : +key === index) delete heard.colours[key];
    }
  });
  const shots = job.Steps.map((step) => {
    if (step.Cols) term.resize(step.Cols, step.Rows);
    term._core._inputHandler.parse(Buffer.from(step.Output ?? "", "base64")); // write() would wait for a timer
    return snapshot(term, heard);
  });
  term.dispose();
  console.log(JSON.stringify(shots));
}
