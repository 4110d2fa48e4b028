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

const OUTAGE_RETRY_MS = 2000;
const OVERDUE_MS = 5000;

/** A load has waited for long, and none has ended since. A link that drops packets gives no other sign for 30 s. */
export const overdue = new Shared(false);

/** When to load again after an error. Zero means never. */
function delayAfter(error: unknown, everyMs: number): number {
  if (!(error instanceof Failure) || !["wait", "reattach", "reattach_later"].includes(error.reaction)) return everyMs;
  const least = retryDelay(error, 0); // DEV-4
  return least === undefined ? 0 : Math.max(least, OUTAGE_RETRY_MS);
}

/** Loads now, after each `refresh`, when `key` changes, through an outage, and at an interval while the tab shows. */
export function useLoad<T>(load: () => Promise<T>, key = "", everyMs = 5000): Loaded<T> {
  const [state, setState] = useState<Loaded<T>>({});
  const change = useShared(changes);
  useEffect(() => {
    let live = true;
    let timer: number | undefined;
    let nextMs = everyMs;
    const run = async (due: boolean) => {
      if (due) {
        const watch = setTimeout(() => live && overdue.set(true), OVERDUE_MS);
        try {
          const data = await load();
          nextMs = everyMs;
          if (live) setState({ data });
        } catch (error) {
          nextMs = delayAfter(error, everyMs);
          if (live) setState(({ data }) => ({ data, error }));
        }
        clearTimeout(watch);
        if (live && overdue.value) overdue.set(false);
      }
      if (live && nextMs) timer = window.setTimeout(() => run(!document.hidden), nextMs);
    };
    run(true);
    return () => {
      live = false;
      clearTimeout(timer);
    };
  }, [key, change, everyMs]);
  return state;
}

/** The fragment, in which the console keeps its place so that it works under any path. Filters are not part of it. */
export const place = new Shared("");

/** How far each entry of the history was scrolled when the person left it. */
const scrolled = new Map<string, number>();
let entry = "";

function arrive(): void {
  scrolled.set(entry, scrollY);
  document.body.style.minHeight = "";
  if (!history.state) history.replaceState(`${Math.random()}`, "");
  entry = history.state;
  place.set(location.hash.slice(1).replace(/\?.*/, ""));
}

history.scrollRestoration = "manual"; // The browser would scroll before the page has its data.
addEventListener("hashchange", arrive);
arrive();

/** Scrolls to where the person left this page, or else to its top. */
export function restoreScroll(): void {
  const top = scrolled.get(entry) ?? 0;
  if (top) document.body.style.minHeight = `${top + innerHeight}px`; // Parts of the page may still be loading.
  scrollTo(0, top);
}

export function go(to: string, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", `#${to}`);
  arrive();
}

/** A page's filters, and a function that changes some. They stand in the URL, so a reload, a link and Back keep them. */
export function useFilters(): [Record<string, string | undefined>, (change: Record<string, string>) => void] {
  const [, render] = useState(0);
  const read = () => Object.fromEntries(new URLSearchParams(/\?.*/.exec(location.hash)?.[0]));
  const write = (change: Record<string, string>) => {
    const query = new URLSearchParams(Object.entries({ ...read(), ...change }).filter(([, value]) => value));
    history.replaceState(history.state, "", `#${place.value || "/hosts"}${query.size ? `?${query}` : ""}`);
    render((count) => count + 1);
  };
  useShared(place);
  return [read(), write];
}
