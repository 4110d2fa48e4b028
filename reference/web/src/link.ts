import type { Initiator } from "./channel.ts";
import { type DeviceFrame, encodeFrame, FrameReader, type HostFrame } from "./frames.ts";
import type { Established } from "./handshake.ts";
import { type Stream, secured } from "./stream.ts";

/** The frames of one channel, in both directions. */
export class Link {
  readonly stream: Stream;
  readonly resumes: boolean;
  readonly #channel: Initiator;
  readonly #frames: FrameReader;
  #finished = false;

  constructor(
    { stream, channel, inForce }: Pick<Established, "stream" | "channel" | "inForce">,
    onFrame: (frame: HostFrame, replay: boolean) => void,
  ) {
    this.stream = stream;
    this.resumes = inForce.includes("resume");
    this.#channel = channel;
    this.#frames = new FrameReader(inForce);
    stream.onBinary = (message) => {
      const frame = secured(() => this.#frames.read(channel.decrypt(message)));
      onFrame(frame, this.#frames.replaying);
    };
  }

  /** Returns whether the frame has left. None follows `close` or `detach` (RES-2). */
  send(frame: DeviceFrame): boolean {
    if (!this.stream.open || this.#finished) return false;
    this.#finished = frame.type === "close" || frame.type === "detach";
    try {
      this.stream.send(secured(() => this.#channel.encrypt(encodeFrame(frame))));
    } catch (error) {
      this.stream.fail(error);
    }
    return this.stream.open;
  }
}
