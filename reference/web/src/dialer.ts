import type { Api } from "./api.ts";
import { now, pause } from "./clock.ts";
import type { Target } from "./device.ts";
import { EXEC_REFUSED } from "./exec.ts";
import { Failure, retryDelay } from "./failure.ts";
import type { Established } from "./handshake.ts";
import { reach } from "./reach.ts";

// RES-20: at most 5 attempts in a second, and one at least every 3 s.
const MIN_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 2000;
/** A link that breaks sooner than this does not end the backing off. */
const STEADY_MS = 2000;
/** The bound on each step of an attempt. It doubles with each attempt that has run into it. */
const PATIENCE_MS = 4000;
const MAX_PATIENCE_MS = 40_000;
/** How long a silent stream gets to speak again, once the server answers, before a step-up is spent on another. */
const GRACE_MS = 1000;
/** How long a request that got no answer is taken to be still on its way. */
const STRAY_MS = 30_000;

/** What a session uses of its device. */
export interface Means {
  api: Api;
  connect(target: Target): Promise<unknown>;
  /** The login can renew its access token. A console's cannot. */
  renews: boolean;
}

/** What the dialer asks and tells its session. */
interface Owner {
  /** Whether it has a stream, and whether that is silent. */
  stream(): "none" | "silent" | "alive";
  /** A new grant has replaced any stream that it had. */
  granted(): void;
  established(parts: Established): void;
  /** Why there is no link. */
  failed(error: unknown): void;
  askToRetry?(error: unknown, signal: AbortSignal): boolean | Promise<boolean>;
  gaveUp(error: unknown): void;
}

/** The session is over, or this device can do nothing more about it. */
export const isFinal = (error: unknown): boolean =>
  error instanceof Failure &&
  (error.reaction === "closed" || error.reaction === "logout" || error.reason === EXEC_REFUSED);

/** Gets a session its first channel, and a new one whenever that is lost or silent (RES-20). */
export class Dialer {
  readonly #target: Omit<Target, "established">;
  readonly #means: Means;
  readonly #owner: Owner;
  #running?: AbortController;
  #everGranted = false;
  /** A request for a grant is on its way, and cannot be called back. */
  #asking = false;
  #strayUntil = 0;
  #notBefore = 0;
  #establishedAt = Number.POSITIVE_INFINITY;
  /** Attempts in a row that have failed: all, those that ran out of time, and those with stale credentials. */
  #failed = { all: 0, late: 0, stale: 0 };

  constructor(target: Omit<Target, "established">, means: Means, owner: Owner) {
    this.#target = target;
    this.#means = means;
    this.#owner = owner;
  }

  get sessionId(): string | undefined {
    return this.#target.sessionId;
  }

  /** Makes attempts until one succeeds, unless it is at it already. */
  start(cause?: Failure): void {
    if (this.#running) return;
    if (now() - this.#establishedAt > STEADY_MS) this.#failed = { all: 0, late: 0, stale: 0 };
    this.#establishedAt = Number.POSITIVE_INFINITY;
    const running = new AbortController();
    this.#running = running;
    this.#run(running.signal, cause).catch((error) => running.signal.aborted || this.#owner.gaveUp(error));
  }

  /** The session's stream has closed. */
  lost(failure: Failure): void {
    const cause = this.#explain(failure);
    if (cause.reaction !== "reattach" && cause.reaction !== "reattach_later") this.stop();
    this.start(cause);
  }

  /** The silent stream has spoken. A request that has left is waited for, since its grant would replace that stream. */
  revived(): void {
    if (!this.#asking) this.stop();
  }

  stop(): void {
    this.#running?.abort();
    this.#running = undefined;
    this.#asking = false;
  }

  /** The server closes a stream with 4103 for this device's own newer grant too (RLY-10). */
  #explain(failure: Failure): Failure {
    if (failure.reaction !== "replaced" || !(this.#asking || now() < this.#strayUntil)) return failure;
    if (!this.#asking) this.#strayUntil = 0;
    return new Failure("reattach", "the connection was lost", { cutOff: true, cause: failure });
  }

  async #run(signal: AbortSignal, cause: unknown): Promise<void> {
    for (let error = cause; ; ) {
      if (error) {
        this.#owner.failed(error);
        signal.throwIfAborted(); // Its callback may have ended the session.
        await this.#backOff(error, signal);
      }
      try {
        return await this.#attempt(signal);
      } catch (thrown) {
        signal.throwIfAborted();
        error = thrown instanceof Failure ? this.#explain(thrown) : thrown;
        if (this.#asking && !(thrown instanceof Failure && thrown.status)) this.#strayUntil = now() + STRAY_MS;
        this.#asking = false;
        if (this.#owner.stream() === "alive") return this.stop();
        // Only a lost stream is reason to ask again unbidden (DEV-4).
        if (!this.#everGranted) throw error;
      }
    }
  }

  /** Waits until the next attempt is due, and throws if none is. */
  async #backOff(error: unknown, signal: AbortSignal): Promise<void> {
    if (error instanceof Failure && this.#mayRetry(error)) {
      const steps = this.#failed.all++ + (error.reaction === "reattach_later" || error.reaction === "wait" ? 2 : 0);
      const backoff = Math.min(MIN_BACKOFF_MS * 2 ** steps, MAX_BACKOFF_MS) * (1 + Math.random() / 4);
      this.#notBefore = Math.max(this.#notBefore, now() + (error.retryAfter ?? 0) * 1000);
      return pause(backoff, signal);
    }
    if (isFinal(error) || !(await this.#owner.askToRetry?.(error, signal))) throw error;
    this.#failed = { all: 0, late: 0, stale: 0 };
  }

  #mayRetry(failure: Failure): boolean {
    if (failure.reaction === "refresh" && !this.#means.renews) return false;
    const stale = failure.reaction === "refresh" || failure.reaction === "step_up";
    return retryDelay(failure, stale ? this.#failed.stale++ : 0) !== undefined;
  }

  async #attempt(signal: AbortSignal): Promise<void> {
    while (now() < this.#notBefore) await pause(this.#notBefore - now(), signal);
    const { hostId, sessionId } = this.#target;
    const again = this.#everGranted && sessionId;
    const roundTrip = again ? await reach(this.#means.api, hostId, sessionId, signal) : 0;
    // A new stream takes about six round trips.
    let patience = Math.min(PATIENCE_MS * 2 ** this.#failed.late + 6 * roundTrip, MAX_PATIENCE_MS);
    let stepAt = now();
    const shortest = patience;
    signal.throwIfAborted();
    try {
      await this.#means.connect({
        ...this.#target,
        signal,
        timeoutMs: again ? Math.ceil(patience) : undefined,
        handshakeMs: () => (again ? patience : MAX_PATIENCE_MS / 2),
        asking: () => {
          [this.#asking, stepAt] = [!signal.aborted, now()];
        },
        beforeStepUp: async () => {
          this.#asking = false;
          if (this.#owner.stream() === "alive") this.stop();
          if (this.#owner.stream() === "silent") await pause(GRACE_MS, signal);
          patience = Math.min(2 * patience, MAX_PATIENCE_MS); // Giving up early would cost the person another.
        },
        granted: (id) => {
          [this.#target.sessionId, this.#everGranted, this.#asking, stepAt] = [id, true, false, now()];
          // The key was to be expected for the first grant only: by now it may be the pinned one.
          this.#target.expectedKey = undefined;
          if (!signal.aborted) this.#owner.granted();
        },
        established: (parts) => {
          [this.#running, this.#establishedAt] = [undefined, now()];
          this.#owner.established(parts);
        },
      });
    } catch (error) {
      if (now() - stepAt > 0.9 * shortest) this.#failed.late++;
      throw error;
    }
  }
}
