let [wall, steady, total] = [Date.now(), performance.now(), 0];

/**
 * Milliseconds that never run backwards, and that go on while the device sleeps (RES-16).
 * The steady clock stops in sleep on most systems, and the wall clock can be set back.
 */
export function now(): number {
  const [wallStep, steadyStep] = [Date.now() - wall, performance.now() - steady];
  wall += wallStep;
  steady += steadyStep;
  total += wallStep > steadyStep + 1000 ? wallStep : steadyStep;
  return total;
}

/** Rejects with the signal's reason if that comes first. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      if (signal?.aborted) reject(signal.reason);
      else resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}
