// An `open` or `attach` with `resume` (conformance/README.md, "Extensions").
import type * as bothy from "../src/index.ts";

export class Resuming {
  readonly session: bothy.Session;
  /** The first channel is there, or the library has given up. */
  readonly started: Promise<void>;
  #writing = Promise.resolve();

  constructor(device: bothy.Device, options: bothy.SessionOptions, event: (name: string, members: object) => void) {
    let last: Partial<bothy.SessionStatus> = {};
    let start = () => {};
    this.started = new Promise((resolve) => {
      start = resolve;
    });
    this.session = device.session({
      ...options,
      terminal: {
        ...options.terminal,
        replayBegin: (gap) => event("replay", { gap }),
      },
      onStatus({ link, held, extensions }) {
        if (link !== last.link && link !== "connecting") event("link", { up: link === "up" });
        if (held && held !== last.held) event("held", { reason: held });
        if (extensions) start();
        last = { link, held };
      },
    });
    this.session.ended.then(start);
  }

  write(data: Uint8Array): Promise<void> {
    this.#writing = this.#writing.then(async () => {
      await this.session.writable(data.length);
      this.session.write(data);
    });
    return this.#writing;
  }

  resize = (size: bothy.Size) => this.session.resize(size);
  close = () => this.session.close();
  detach = () => this.session.detach();
}
