import { concatBytes } from "@noble/hashes/utils.js";
import { view } from "./encoding.ts";

export const MAX_DATA = 65518;

export interface Size {
  cols: number;
  rows: number;
}

type Data = { type: "data"; data: Uint8Array };
export type DeviceFrame = Data | ({ type: "start" | "resize" } & Size) | { type: "close" };
export type HostFrame = Data | { type: "exit"; exitCode: number } | { type: "replay_begin" | "replay_end" };

const TYPE = { start: 1, data: 2, resize: 3, close: 4, exit: 5, replay_begin: 6, replay_end: 7 } as const;

export function checkSize({ cols, rows }: Size): Size {
  if (![cols, rows].every((n) => Number.isInteger(n) && n >= 1 && n <= 65535)) {
    throw new RangeError("columns and rows are integers from 1 to 65,535");
  }
  return { cols, rows };
}

/** FRM-1 */
export function encodeFrame(frame: DeviceFrame | HostFrame): Uint8Array {
  return concatBytes(Uint8Array.of(TYPE[frame.type]), encodeBody(frame));
}

function encodeBody(frame: DeviceFrame | HostFrame): Uint8Array {
  switch (frame.type) {
    case "data":
      if (frame.data.length < 1 || frame.data.length > MAX_DATA) throw new RangeError("data is 1 to 65,518 bytes");
      return frame.data;
    case "start":
    case "resize": {
      const { cols, rows } = checkSize(frame);
      return Uint8Array.of(cols >> 8, cols, rows >> 8, rows);
    }
    case "exit":
      return Uint8Array.of(frame.exitCode >> 24, frame.exitCode >> 16, frame.exitCode >> 8, frame.exitCode);
    default:
      return new Uint8Array();
  }
}

/** Decodes a frame from the host, and throws on any other (FRM-2, FRM-3, FRM-4). */
export function decodeFrame(frame: Uint8Array): HostFrame {
  const [type] = frame;
  const body = frame.subarray(1);
  if (type === TYPE.data && body.length >= 1 && body.length <= MAX_DATA) return { type: "data", data: body };
  if (type === TYPE.exit && body.length === 4) return { type: "exit", exitCode: view(body).getInt32(0) };
  if (type === TYPE.replay_begin && body.length === 0) return { type: "replay_begin" };
  if (type === TYPE.replay_end && body.length === 0) return { type: "replay_end" };
  throw new Error("a frame has a type or a size that a host may not send");
}

type Phase = "first" | "replay" | "live" | "over";

const NEXT: Record<Phase, Partial<Record<HostFrame["type"], Phase>>> = {
  first: { replay_begin: "replay", data: "live", exit: "over" },
  replay: { data: "replay", replay_end: "live" },
  live: { data: "live", exit: "over" },
  over: {},
};

/** Decodes the host's frames on one channel, and throws on one that is out of order (FRM-11). */
export class FrameReader {
  #phase: Phase = "first";

  get replaying(): boolean {
    return this.#phase === "replay";
  }

  read(bytes: Uint8Array): HostFrame {
    const allowed = NEXT[this.#phase];
    this.#phase = "over";
    const frame = decodeFrame(bytes);
    const next = allowed[frame.type];
    if (!next) throw new Error(`${frame.type} is out of order`);
    this.#phase = next;
    return frame;
  }
}
