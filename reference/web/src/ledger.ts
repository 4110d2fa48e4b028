import { Flow } from "./flow.ts";
import { ACK_BODY, type Ack, type Data, type HostFrame, MAX_DATA, type Resume, type Resumed } from "./frames.ts";
import { InputQueue } from "./input.ts";

/** The most output that is on its way or not taken yet. A Ctrl-C waits for no more than this. */
export const ROOM = 128 << 10;
/** RES-16 */
const HOLD_AFTER_MS = 10_000;
// RES-19 allows 3 to 5 s for an answer, and 10 to 15 s for any other frame.
const ANSWER_MS = 4000;
const SILENCE_MS = 12_000;
const SLOW_START_MS = 2000;
const NEVER = Number.POSITIVE_INFINITY;

/** `connecting` is the first attempt, and a host that answers but has not begun yet. */
export type LinkState = "connecting" | "up" | "down";
/** Why no input is sent until the person has chosen: RES-16 or RES-17. */
export type Hold = "waited" | "in_doubt";

interface Channel {
  /** Missing where `resume` is not in force. */
  flow?: Flow;
  startedAt: number;
  answered: boolean;
  /** Input may flow. */
  open: boolean;
  /** Since when an answer is owed, to `start` or to input. */
  askedAt: number;
  /** The output position at which the replay ends. */
  replayTo?: number;
}

/** The decisions of a resuming device, across all its channels. It does no I/O, and is told the time. */
export class Ledger {
  held?: Hold;
  /** A replay now would mean that output may be missing (RES-14). */
  gap = false;
  readonly #typed: boolean;
  readonly #input = new InputQueue();
  /** How many of the oldest bytes of the input have been sent. */
  #inFlight = 0;
  #turn: number;
  /** The position of the oldest byte of the input. */
  #inputAt = 0;
  #outputAt?: number;
  #untaken = 0;
  /** Whether the latest open channel has carried input, and with `resume` in force or not. */
  #sentOn?: "resume" | "base";
  #channel?: Channel;
  #everLost = false;
  #heardAt = -NEVER;
  #slow = false;

  /** `opener` says that this device asks to open the session (RES-7). A command's input is not `typed`, and never held. */
  constructor(opener: boolean, typed = true) {
    this.#typed = typed;
    this.#turn = opener ? 1 : 0;
    this.#outputAt = opener ? 0 : undefined;
  }

  /** The bytes of input in memory. */
  get kept(): number {
    return this.#input.length;
  }

  /** Whether all input has left on this channel. */
  get drained(): boolean {
    return this.#input.length === this.#inFlight;
  }

  /** Whether there is a channel that has not fallen silent. */
  alive(now: number): boolean {
    return !!this.#channel && now < this.#silentAt();
  }

  link(now: number): LinkState {
    const channel = this.#channel;
    if (channel && !this.alive(now)) return "down";
    if (channel?.open) return "up";
    return this.#everLost && !channel?.answered ? "down" : "connecting";
  }

  /** The bytes of input that are not on their way (RES-15). */
  waiting(now: number): number {
    return this.#input.length - (this.link(now) === "up" ? this.#inFlight : 0);
  }

  write(data: Uint8Array, now: number): void {
    this.#input.push(data, now);
  }

  /** The person's answer to a hold. */
  release(send: boolean, now: number): void {
    if (!this.held) return;
    this.held = undefined;
    if (send) this.#input.renew(now);
    else this.#input.keep(this.#inFlight);
  }

  /** The reader is done with so many bytes of output. */
  taken(length: number): void {
    this.#untaken -= length;
  }

  /** A channel begins. If `resume` is in force, this returns the frame of that name. */
  begin(resumes: boolean, now: number): Resume | undefined {
    const flow = resumes ? new Flow(this.#room()) : undefined;
    this.#channel = { flow, startedAt: now, answered: false, open: false, askedAt: now };
    if (flow) {
      const [output, replay] = [this.#outputAt ?? 0, this.#outputAt === undefined];
      return { type: "resume", turn: this.#turn, output, room: this.#room(), replay };
    }
    this.#input.age(this.#heardAt, now);
    this.#heardAt = now;
    this.#outputAt = undefined;
    this.#beginTurn(0, !!this.#sentOn);
    this.#open(this.#channel);
    return undefined;
  }

  /** The channel is gone, or an attempt to get one has failed. */
  lose(now: number): void {
    const channel = this.#channel;
    if (channel && !channel.answered) this.#slow = now - channel.startedAt > SLOW_START_MS;
    this.#channel = undefined;
    this.#everLost = true;
  }

  /** Takes a frame that is in order (RES-2), and throws on one that must be refused. */
  receive(frame: HostFrame, now: number): void {
    const channel = this.#channel;
    if (!channel) throw new Error("there is no channel");
    const back = !!channel.flow && !(channel.answered && this.alive(now));
    if (back) this.#input.age(this.#heardAt, now);
    if (!channel.answered) this.#slow = now - channel.startedAt > SLOW_START_MS;
    channel.answered = true;
    this.#heardAt = now;

    if (frame.type === "data") this.#output(channel, frame.data.length);
    else if (frame.type === "ack") this.#acknowledged(channel, frame);
    else if (frame.type === "resumed") this.#resumed(channel, frame);
    else if (frame.type === "replay_end") this.#outputAt = channel.replayTo;
    if (back && channel.open) this.#holdIfOld();
  }

  /** The next frame to send, if one is due. A channel without `resume` is paced by its socket, through `congested`. */
  next(now: number, congested = false): Ack | Data | undefined {
    const channel = this.#channel;
    if (!channel?.open) return undefined;
    const { flow } = channel;
    if (flow && now >= flow.ackAt(this.#room())) return flow.ack(this.#room(), now);
    if (this.held || !this.alive(now)) return undefined;

    let length = Math.min(this.#input.length - this.#inFlight, flow?.credit ?? (congested ? 0 : MAX_DATA));
    if (length === ACK_BODY) length /= 2;
    if (!length) return undefined;
    const data = this.#input.read(this.#inFlight, length);
    this.#sentOn = flow ? "resume" : "base";
    if (flow) {
      if (!flow.unacknowledged) channel.askedAt = now;
      flow.send(length);
      this.#inFlight += length;
    } else {
      this.#input.drop(length); // DEV-21
    }
    return { type: "data", data };
  }

  /** When `next` or `link` will change, if nothing else happens. */
  wakeAt(now: number): number {
    const { flow, open } = this.#channel ?? {};
    return Math.min(flow && open ? flow.ackAt(this.#room()) : NEVER, this.alive(now) ? this.#silentAt() : NEVER);
  }

  #room(): number {
    return Math.max(0, ROOM - this.#untaken);
  }

  /** RES-19 */
  #silentAt(): number {
    const channel = this.#channel;
    if (!channel?.flow) return NEVER;
    const idle = Math.max(this.#heardAt, channel.startedAt) + SILENCE_MS;
    const owed = !channel.answered || channel.flow.unacknowledged > 0;
    return owed && !this.#slow ? Math.min(idle, Math.max(this.#heardAt, channel.askedAt) + ANSWER_MS) : idle;
  }

  #output(channel: Channel, length: number): void {
    channel.flow?.receive(length);
    this.#untaken += length;
    if (this.#outputAt !== undefined) this.#outputAt += length;
    this.gap = true;
  }

  #acknowledged(channel: Channel, { received, room }: Ack): void {
    if (!channel.open && room) throw new Error("an ack before resumed gives room"); // RES-4
    this.#arrived(channel.flow?.acknowledge(received, room) ?? 0);
  }

  #arrived(length: number): void {
    this.#input.drop(length);
    this.#inputAt += length;
    this.#inFlight -= length;
  }

  /** RES-12, RES-13 */
  #resumed(channel: Channel, { turn, input, output, room, replay }: Resumed): void {
    const continues = turn === this.#turn;
    const arrived = input - this.#inputAt;
    if (continues ? arrived < 0 || arrived > this.#inFlight : input !== 0) throw new Error("input cannot be true");
    if (!replay && output !== (this.#outputAt ?? 0)) throw new Error("output cannot be true");

    // The host no longer has what this device asked for, even if that was the first byte.
    if (replay && continues && this.#outputAt !== undefined) this.gap = true;
    // There is no position until the replay is whole (RES-7).
    [this.#outputAt, channel.replayTo] = replay ? [undefined, output] : [output, undefined];
    if (continues) this.#arrived(arrived);
    else this.#beginTurn(turn, this.#turn !== 0 || this.#sentOn === "base");
    channel.flow?.acknowledge(0, room);
    this.#open(channel);
  }

  /** Nothing that was sent in an earlier turn is sent again (RES-12). */
  #beginTurn(turn: number, inDoubt: boolean): void {
    this.#input.drop(this.#inFlight);
    [this.#turn, this.#inputAt] = [turn, 0];
    if (inDoubt) this.held = "in_doubt"; // RES-17
  }

  #open(channel: Channel): void {
    channel.open = true;
    this.#inFlight = 0;
    this.#sentOn = undefined;
    this.#holdIfOld();
  }

  /** RES-16 */
  #holdIfOld(): void {
    if (this.#typed && !this.drained && this.#input.waited > HOLD_AFTER_MS) this.held ??= "waited";
  }
}
