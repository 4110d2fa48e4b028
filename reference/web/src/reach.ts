import type { Api } from "./api.ts";
import { now } from "./clock.ts";
import { Failure } from "./failure.ts";
import { isString, type JsonObject } from "./json.ts";

const ASK_EVERY_MS = 2000;
/** With this, fewer requests are open than the six connections that a browser allows. */
const TIMEOUT_MS = 7500;

/**
 * Waits until the server answers, and returns how long that answer took. It throws if the host is away or the session
 * is over. An attach is no way to find that out: it may ask for a passkey, and each refusal is audited.
 */
export async function reach(api: Api, hostId: string, sessionId: string, signal: AbortSignal): Promise<number> {
  const { answer, roundTrip } = await firstAnswer(api, `/hosts/${hostId}`, signal);
  if (answer.connected !== false) return roundTrip;
  const { state, close_reason } = (await firstAnswer(api, `/terminal/sessions/${sessionId}`, signal)).answer;
  if (state !== "closed") throw new Failure("reattach_later", "the host is not connected");
  throw new Failure("closed", "the session is closed", { reason: isString(close_reason) ? close_reason : undefined });
}

/** The requests overlap, so that a network that is back is found soon, and a slow one is not given up on. */
function firstAnswer(api: Api, path: string, outer: AbortSignal) {
  const done = new AbortController();
  const signal = AbortSignal.any([outer, done.signal]);
  let timer: ReturnType<typeof setInterval>;
  return new Promise<{ answer: JsonObject; roundTrip: number }>((resolve, reject) => {
    const ask = async () => {
      const since = now();
      try {
        resolve({ answer: await api.call("GET", path, { signal, timeoutMs: TIMEOUT_MS }), roundTrip: now() - since });
      } catch (error) {
        // A refusal is an answer too, and the attach will get its own.
        if (error instanceof Failure && error.reaction === "report") resolve({ answer: {}, roundTrip: now() - since });
        else if (signal.aborted || now() - since < 0.9 * TIMEOUT_MS) reject(error);
      }
    };
    timer = setInterval(ask, ASK_EVERY_MS);
    ask();
  }).finally(() => {
    clearInterval(timer);
    done.abort();
  });
}
