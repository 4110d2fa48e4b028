import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { Failure, retryDelay } from "../src/index.ts";

/** A value outside the component tree. */
export class Shared<T> {
  readonly listeners = new Set<() => void>();
  value: T;

  constructor(value: T) {
    this.value = value;
  }

  set(value: T): void {
    this.value = value;
    for (const listener of this.listeners) listener();
  }
}

/** Reads a shared value, and renders again when it changes. */
export function useShared<T>(shared: Shared<T>): T {
  const [, render] = useState(0);
  useLayoutEffect(() => {
    const listener = () => render((count) => count + 1);
    shared.listeners.add(listener);
    return () => void shared.listeners.delete(listener);
  }, [shared]);
  return shared.value;
}

const changes = new Shared(0);

/** Has every page load its data again. */
export const refresh = () => changes.set(changes.value + 1);

export interface Loaded<T> {
  data?: T;
  error?: unknown;
}

/** Loads now, after each `refresh`, when `key` changes, and at an interval while the tab shows. */
export function useLoad<T>(load: () => Promise<T>, key = "", everyMs = 5000): Loaded<T> {
  const [state, setState] = useState<Loaded<T>>({});
  const change = useShared(changes);
  useEffect(() => {
    let live = true;
    let timer: number | undefined;
    const run = async (due: boolean) => {
      let nextMs = everyMs;
      if (due) {
        await load().then(
          (data) => live && setState({ data }),
          (error) => {
            if (error instanceof Failure && error.reaction === "wait") {
              nextMs = Math.max(everyMs, retryDelay(error, 0) ?? Number.POSITIVE_INFINITY); // DEV-4
            }
            if (live) setState(({ data }) => ({ data, error }));
          },
        );
      }
      if (live && everyMs && Number.isFinite(nextMs)) timer = window.setTimeout(() => run(!document.hidden), nextMs);
    };
    run(true);
    return () => {
      live = false;
      clearTimeout(timer);
    };
  }, [key, change, everyMs]);
  return state;
}

/** The fragment, in which the console keeps its place so that it works under any path. */
export const place = new Shared(location.hash.slice(1));
addEventListener("hashchange", () => place.set(location.hash.slice(1)));

export function go(to: string, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", `#${to}`);
  place.set(to);
}
