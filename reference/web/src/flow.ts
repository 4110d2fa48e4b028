import { type Ack, MAX_DATA } from "./frames.ts";

/** RES-5 allows 1 s, but a browser may add that much to a timer. */
const ACK_EVERY_MS = 50;
const ACK_AT_ONCE = 32 << 10;
/** A frame is no sign of life until all of it has arrived. */
const SMALL_DATA = 4 << 10;

/** The counts and limits of one channel, in both directions (RES-3 to RES-5). */
export class Flow {
  #sent = 0;
  #acknowledged = 0;
  #sendLimit = 0;
  #stride = 0;
  #received = 0;
  #told: { received: number; limit: number; at: number };

  constructor(room: number) {
    this.#told = { received: 0, limit: room, at: Number.NEGATIVE_INFINITY };
  }

  /** The most that the next `data` may hold. */
  get credit(): number {
    return Math.min(this.#sendLimit - this.#sent, Math.max(SMALL_DATA, this.#stride), MAX_DATA);
  }

  get unacknowledged(): number {
    return this.#sent - this.#acknowledged;
  }

  send(length: number): void {
    this.#sent += length;
  }

  receive(length: number): void {
    this.#received += length;
    if (this.#received > this.#told.limit) throw new Error("data goes past the limit"); // RES-3
  }

  /** Takes the host's word on what it has and can take. It returns how many bytes are newly acknowledged. */
  acknowledge(received: number, room: number): number {
    const fresh = received - this.#acknowledged;
    if (fresh < 0 || received > this.#sent || received + room < this.#sendLimit) {
      throw new Error("an ack cannot be true"); // RES-4
    }
    [this.#acknowledged, this.#sendLimit, this.#stride] = [received, received + room, fresh];
    return fresh;
  }

  /** When the next `ack` is due, given the room that there is now. */
  ackAt(room: number): number {
    const news = Math.max(this.#received - this.#told.received, this.#received + room - this.#told.limit);
    if (!news) return Number.POSITIVE_INFINITY;
    return news >= ACK_AT_ONCE ? this.#told.at : this.#told.at + ACK_EVERY_MS;
  }

  ack(room: number, now: number): Ack {
    this.#told = { received: this.#received, limit: this.#received + room, at: now };
    return { type: "ack", received: this.#received, room };
  }
}
