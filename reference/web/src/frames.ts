import { concatBytes } from "@noble/hashes/utils.js";
import { view } from "./encoding.ts";

export const MAX_DATA = 65518;
/** The body with which a `data` frame would be as long as an `ack` (RES-22). */
export const ACK_BODY = 12;

export interface Size {
  cols: number;
  rows: number;
}

type Positions = { turn: number; output: number; room: number; replay: boolean };
export type Data = { type: "data"; data: Uint8Array };
export type Ack = { type: "ack"; received: number; room: number };
export type Resume = { type: "resume" } & Positions;
export type Resumed = { type: "resumed"; input: number } & Positions;
export type ExecFrame =
  { type: "eof" } | { type: "signal"; signal: number; count: number } | { type: "shut"; stream: number };

export type DeviceFrame =
  | Data
  | Ack
  | Resume
  | ({ type: "start" | "resize" } & Size)
  | ExecFrame
  | { type: "terminal" | "command" | "lock"; data: Uint8Array }
  | { type: "close" | "detach" };
export type HostFrame =
  Data | Ack | Resumed | { type: "exit"; exitCode: number } | { type: "replay_begin" | "replay_end" };

const TYPE = {
  ...{ start: 1, data: 2, resize: 3, close: 4, exit: 5, replay_begin: 6, replay_end: 7 },
  ...{ resume: 8, resumed: 9, ack: 10, detach: 11, terminal: 12 },
  ...{ command: 13, eof: 14, signal: 15, shut: 16, lock: 17 },
} as const;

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
    case "ack":
      return numbers([8, frame.received], [4, frame.room]);
    case "resume":
      return numbers([4, frame.turn], [8, frame.output], [4, frame.room], [1, +frame.replay]);
    case "resumed":
      return numbers([4, frame.turn], [8, frame.output], [4, frame.room], [1, +frame.replay], [8, frame.input]);
    case "signal":
      return numbers([1, frame.signal], [4, frame.count]);
    case "shut":
      return Uint8Array.of(frame.stream);
    case "terminal":
    case "command":
    case "lock":
      return frame.data;
    default:
      return new Uint8Array();
  }
}

/** Lays out unsigned numbers, each given with its width in bytes. */
function numbers(...fields: [width: number, value: number][]): Uint8Array {
  const bytes = (width: number, value: number) =>
    Array.from({ length: width }, (_, at) => Math.floor(value / 256 ** (width - 1 - at)) % 256);
  return Uint8Array.from(fields.flatMap(([width, value]) => bytes(width, value)));
}

/** Decodes a frame from the host, and throws on any other (FRM-2, FRM-3, FRM-4, EXT-7). */
export function decodeFrame(frame: Uint8Array, resumes = false): HostFrame {
  const [type] = frame;
  const body = frame.subarray(1);
  if (type === TYPE.data && body.length >= 1 && body.length <= MAX_DATA) return { type: "data", data: body };
  if (type === TYPE.exit && body.length === 4) return { type: "exit", exitCode: view(body).getInt32(0) };
  if (type === TYPE.replay_begin && body.length === 0) return { type: "replay_begin" };
  if (type === TYPE.replay_end && body.length === 0) return { type: "replay_end" };
  if (resumes && type === TYPE.ack && body.length === 12) {
    return { type: "ack", received: u64(body, 0), room: view(body).getUint32(8) };
  }
  if (resumes && type === TYPE.resumed && body.length === 25) return decodeResumed(body);
  throw new Error("a frame has a type or a size that a host may not send");
}

/** RES-1 */
function decodeResumed(body: Uint8Array): Resumed {
  const [turn, room, replay] = [view(body).getUint32(0), view(body).getUint32(12), view(body).getUint8(16)];
  if (turn === 0 || replay > 1) throw new Error("resumed has a turn or a replay that cannot be");
  return { type: "resumed", turn, output: u64(body, 4), room, replay: replay === 1, input: u64(body, 17) };
}

function u64(body: Uint8Array, at: number): number {
  const value = Number(view(body).getBigUint64(at));
  if (!Number.isSafeInteger(value)) throw new Error("a number is 2^53 or more"); // RES-1
  return value;
}

type Phase = "first" | "starting" | "announced" | "replay" | "live" | "over";

const NEXT: Record<Phase, Partial<Record<HostFrame["type"], Phase>>> = {
  first: { replay_begin: "replay", data: "live", exit: "over" },
  starting: { ack: "starting", resumed: "live" },
  announced: { replay_begin: "replay" },
  replay: { data: "replay", ack: "replay", replay_end: "live" },
  live: { data: "live", ack: "live", exit: "over" },
  over: {},
};

/** Decodes the host's frames on one channel, and throws on one that is out of order (FRM-11, RES-2). */
export class FrameReader {
  readonly #resumes: boolean;
  readonly #exec: boolean;
  #phase: Phase;

  constructor(inForce: readonly string[] = []) {
    this.#resumes = inForce.includes("resume");
    this.#exec = inForce.includes("exec");
    this.#phase = this.#resumes ? "starting" : "first";
  }

  get replaying(): boolean {
    return this.#phase === "replay";
  }

  read(bytes: Uint8Array): HostFrame {
    const allowed = NEXT[this.#phase];
    this.#phase = "over";
    const frame = decodeFrame(bytes, this.#resumes);
    const next = allowed[frame.type];
    if (!next) throw new Error(`${frame.type} is out of order`);
    if (this.#exec && frame.type === "resumed" && (frame.turn !== 1 || frame.replay)) {
      throw new Error("a command cannot go on where it stopped"); // EXE-12
    }
    this.#phase = frame.type === "resumed" && frame.replay ? "announced" : next;
    return frame;
  }
}
