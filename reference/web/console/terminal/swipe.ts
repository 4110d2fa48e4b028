import type { Terminal } from "@xterm/xterm";

/** Programs scroll by about this many lines for each notch of the wheel. */
const LINES_PER_NOTCH = 3;
/** A fling loses two thirds of its speed in this time. */
const FLING_MS = 325;
/** In pixels per millisecond. */
const SLOWEST = 0.1;

/** Scrolls with a finger, which xterm.js does not. A full-screen program gets what a wheel would send it. */
export function scrollBySwipe(xterm: Terminal, signal: AbortSignal): void {
  const area = xterm.element?.querySelector(".xterm-screen") as HTMLElement;
  const hearsWheel = () => !["none", "x10"].includes(xterm.modes.mouseTrackingMode);
  const inHistory = () => xterm.buffer.active.type === "normal" && !hearsWheel();
  let origin: PointerEvent | undefined;
  let [y, at, speed, unspent, frame] = [0, 0, 0, 0, 0];

  function scroll(pixels: number): void {
    const step = (area.clientHeight / xterm.rows) * (hearsWheel() ? LINES_PER_NOTCH : 1);
    unspent += pixels;
    const steps = Math.trunc(unspent / step);
    unspent -= steps * step;
    if (inHistory()) {
      xterm.scrollLines(steps);
      return;
    }
    const { clientX, clientY } = origin ?? {};
    const notch = { clientX, clientY, deltaY: Math.sign(steps), deltaMode: WheelEvent.DOM_DELTA_LINE };
    for (let left = Math.abs(steps); left > 0; left--) xterm.element?.dispatchEvent(new WheelEvent("wheel", notch));
  }

  /** Only the history goes on moving. A program would get keys that the person no longer means. */
  function fling(now: number): void {
    if (Math.abs(speed) < SLOWEST || !inHistory()) return;
    const elapsed = Math.max(now - at, 0);
    [at, speed] = [now, speed * Math.exp(-elapsed / FLING_MS)];
    scroll(speed * elapsed);
    frame = requestAnimationFrame(fling);
  }

  function down(event: PointerEvent): void {
    cancelAnimationFrame(frame);
    origin = event.pointerType !== "mouse" && event.isPrimary ? event : undefined; // A second finger zooms.
    [y, at, speed, unspent] = [event.clientY, event.timeStamp, 0, 0];
  }

  function move(event: PointerEvent): void {
    if (event.pointerId !== origin?.pointerId) return;
    const pixels = y - event.clientY;
    [y, at, speed] = [event.clientY, event.timeStamp, (speed + pixels / Math.max(event.timeStamp - at, 8)) / 2];
    scroll(pixels);
  }

  function up(event: PointerEvent): void {
    const stillMoving = event.timeStamp - at < 100;
    if (event.pointerId === origin?.pointerId && stillMoving) frame = requestAnimationFrame(fling);
    origin = undefined;
  }

  area.addEventListener("pointerdown", down, { signal });
  area.addEventListener("pointermove", move, { signal });
  area.addEventListener("pointerup", up, { signal });
  xterm.onKey(() => cancelAnimationFrame(frame));
  signal.addEventListener("abort", () => cancelAnimationFrame(frame));
}
