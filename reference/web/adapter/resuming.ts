// An `open` or `attach` with `resume` (conformance/README.md, "Extensions").
import { SIGNALS } from "../src/exec.ts";
import type * as bothy from "../src/index.ts";

type Event = (name: string, members: object) => void;

class Driver<S extends bothy.Session | bothy.Process> {
  readonly session: S;
  /** The first channel is there, or the library has given up. */
  readonly started: Promise<void>;
  protected writing = Promise.resolve();

  constructor(begin: (onStatus: (status: bothy.SessionStatus) => void) => S, event: Event) {
    let last: Partial<bothy.SessionStatus> = {};
    let start = () => {};
    this.started = new Promise((resolve) => {
      start = resolve;
    });
    this.session = begin(({ link, held, extensions }) => {
      if (link !== last.link && link !== "connecting") event("link", { up: link === "up" });
      if (held && held !== last.held) event("held", { reason: held });
      if (extensions) start();
      last = { link, held };
    });
    this.session.ended.then(start);
  }

  write(data: Uint8Array): Promise<void> {
    this.writing = this.writing.then(async () => {
      await this.session.writable(data.length);
      this.session.write(data);
    });
    return this.writing;
  }

  close = () => this.session.close();
}

/** A session on a PTY. */
export class Resuming extends Driver<bothy.Session> {
  constructor(device: bothy.Device, options: bothy.SessionOptions, event: Event) {
    const terminal = { ...options.terminal, replayBegin: (gap: boolean) => event("replay", { gap }) };
    super((onStatus) => device.session({ ...options, terminal, onStatus }), event);
  }

  resize = (size: bothy.Size) => this.session.resize(size);
  detach = () => this.session.detach();
}

/** A command with `exec`. It has no size, and cannot be left running. */
export class Running extends Driver<bothy.Process> {
  constructor(device: bothy.Device, options: bothy.ExecOptions, event: Event) {
    super((onStatus) => device.exec({ ...options, onStatus }), event);
  }

  resize() {}
  detach = () => void this.session.close();
  endInput = () => this.writing.then(() => this.session.endInput());

  signal(number: number): void {
    this.session.signal(Object.entries(SIGNALS).find(([, n]) => n === number)?.[0] as bothy.Signal);
  }
}
