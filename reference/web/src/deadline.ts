import type { Api } from "./api.ts";
import { now } from "./clock.ts";
import { isInteger, isObject, isString, withMembers } from "./json.ts";

const WARN_MS = 5 * 60_000;
const ASK_EVERY_MS = 60_000;

/** When and why an attached session ends if nothing more happens. */
export interface Deadline {
  inMs: number;
  /** A close reason such as `idle_timeout`, as it came from the server: show it as text only (DEV-28). */
  reason: string;
  /** The person has to be warned now, apart from the output (LIM-10). */
  warn: boolean;
}

/** What a device uses of the server's answer (LIM-8). */
interface Terms {
  latest_in_ms: number;
  latest_reason: string;
  idle_timeout_ms: number;
  output_counts: boolean;
}

type Moments = Record<"answer" | "input" | "output", number>;

const isBoolean = (value: unknown) => typeof value === "boolean";

function readTerms(value: unknown): Terms {
  const deadline = withMembers(value, { latest_in_ms: isInteger, latest_reason: isString, limits: isObject });
  return { ...deadline, ...withMembers(deadline.limits, { idle_timeout_ms: isInteger, output_counts: isBoolean }) };
}

/** LIM-9, LIM-10. `since` holds the milliseconds that have passed. */
export function reckon(terms: Terms, since: Moments): { inMs: number; reason: string; warnInMs: number } {
  const latest = terms.latest_in_ms - since.answer;
  const idle = terms.idle_timeout_ms - Math.min(since.input, terms.output_counts ? since.output : since.input);
  const [left, reason, notice] =
    latest <= idle
      ? [latest, terms.latest_reason, WARN_MS]
      : [idle, "idle_timeout", Math.min(WARN_MS, terms.idle_timeout_ms / 2)];
  return { inMs: Math.max(0, Math.round(left)), reason, warnInMs: left - notice };
}

/** Keeps a session's deadline, from the server's answers and the session's activity, until the signal ends that. */
export class DeadlineWatch {
  readonly #api: Api;
  readonly #signal: AbortSignal;
  readonly #tell: (deadline?: Deadline) => void;
  readonly #at: Moments = { answer: 0, input: 0, output: 0 };
  #terms?: Terms;
  #told?: Deadline;
  #asking?: AbortController;
  #askTimer?: ReturnType<typeof setTimeout>;
  #warnTimer?: ReturnType<typeof setTimeout>;

  constructor(api: Api, signal: AbortSignal, tell: (deadline?: Deadline) => void) {
    this.#api = api;
    this.#signal = signal;
    this.#tell = tell;
    signal.addEventListener("abort", () => {
      this.#terms = undefined;
      this.#asking?.abort();
      clearTimeout(this.#askTimer);
      clearTimeout(this.#warnTimer);
    });
  }

  get deadline(): Deadline | undefined {
    const end = this.#reckon();
    return end && { inMs: end.inMs, reason: end.reason, warn: end.warnInMs <= 0 };
  }

  /** An attach and a resize count as input. */
  active(kind: "input" | "output"): void {
    this.#at[kind] = now();
    if (this.#changed()) this.#report();
  }

  /** Asks now, and then once a minute. The last answer stays if the request fails. */
  async ask(sessionId: string): Promise<void> {
    if (this.#signal.aborted) return;
    this.#asking?.abort(); // Its answer could overtake a newer one.
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    clearTimeout(this.#askTimer);
    this.#askTimer = setTimeout(() => this.ask(sessionId), ASK_EVERY_MS);
    try {
      const { deadline } = await this.#api.call("GET", `/terminal/sessions/${sessionId}?with=limits`, { signal });
      signal.throwIfAborted();
      this.#terms = deadline === undefined ? undefined : readTerms(deadline);
      this.#at.answer = now();
    } catch {
      if (signal.aborted) return;
    }
    if (this.#terms || this.#told) this.#report();
  }

  #reckon() {
    const [time, { answer, input, output }] = [now(), this.#at];
    return this.#terms && reckon(this.#terms, { answer: time - answer, input: time - input, output: time - output });
  }

  #changed(): boolean {
    const { deadline } = this;
    return deadline?.warn !== this.#told?.warn || deadline?.reason !== this.#told?.reason;
  }

  #report(): void {
    this.#told = this.deadline;
    this.#awaitWarning();
    this.#tell(this.#told);
  }

  /** Activity only puts the warning off, so the timer is set anew when it fires, and not for each key. */
  #awaitWarning(): void {
    clearTimeout(this.#warnTimer);
    const wait = this.#reckon()?.warnInMs;
    if (wait === undefined || this.#told?.warn) return;
    const look = () => (this.#changed() ? this.#report() : this.#awaitWarning());
    this.#warnTimer = setTimeout(look, Math.ceil(Math.min(wait, ASK_EVERY_MS)));
  }
}
