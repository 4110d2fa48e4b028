import type { Api } from "./api.ts";
import { now, pause } from "./clock.ts";
import { Failure } from "./failure.ts";

// RES-27
export const FRAME_CONFIRMED_MS = 2000;
export const CONFIRMED_MS = 9500;
const REQUEST_MS = 4000;
const RETRY_MS = 500;

/** Has the server close a session, and says whether it has. It tries until the signal ends that. */
export async function closeByRoute(api: Api, sessionId: string, signal: AbortSignal): Promise<boolean> {
  const options = { body: { reason: "closed by its device" }, signal, timeoutMs: REQUEST_MS };
  while (!signal.aborted) {
    const since = now();
    try {
      await api.call("POST", `/terminal/sessions/${sessionId}/close`, options);
      return true;
    } catch (error) {
      if (!(error instanceof Failure)) return false;
      const { reaction, retryAfter = 0 } = error;
      if (reaction !== "reattach_later" && reaction !== "wait") return reaction === "closed";
      const wait = Math.max(retryAfter * 1000, since + RETRY_MS - now());
      await pause(Math.min(wait, CONFIRMED_MS), signal).catch(() => {});
    }
  }
  return false;
}
