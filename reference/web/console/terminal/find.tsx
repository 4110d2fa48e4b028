import { type ISearchResultChangeEvent, SearchAddon } from "@xterm/addon-search";
import type { IBufferRange } from "@xterm/xterm";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { isFindKey, type Parts } from "./setup.ts";
import { matches } from "./theme.ts";

/** The most matches that are marked and counted. */
const MOST = 1000;

function count({ resultIndex, resultCount }: ISearchResultChangeEvent): string {
  if (resultCount === 0) return "No match";
  return resultCount < MOST ? `${resultIndex + 1} of ${resultCount}` : `${MOST} or more`;
}

/** Searches the scrollback from the newest line upwards. It takes the bar's place, so it covers no match. */
export function Find({ screen: { xterm }, finding }: Parts) {
  const search = useMemo(() => new SearchAddon({ highlightLimit: MOST }), []);
  const field = useRef<HTMLInputElement>(null);
  const [results, setResults] = useState("");
  useLayoutEffect(() => {
    xterm.loadAddon(search);
    let place: IBufferRange | undefined;
    search.onDidChangeResults((found) => {
      setResults(field.current?.value ? count(found) : "");
      place = xterm.getSelectionPosition();
    });
    // A resize, as by a phone's keyboard, clears the selection, which is how the search knows its place.
    const resizes = xterm.onResize(() => queueMicrotask(() => place && xterm.select(place.start.x, place.start.y, 1)));
    const select = () => {
      if (!finding.value) return;
      field.current?.focus();
      field.current?.select();
    };
    select();
    finding.listeners.add(select);
    return () => {
      finding.listeners.delete(select);
      resizes.dispose();
      search.dispose();
    };
  }, []);
  const find = (way: "findPrevious" | "findNext", incremental = false) =>
    search[way](field.current?.value ?? "", { incremental, decorations: matches });
  const close = () => {
    finding.set(false);
    xterm.clearSelection();
    xterm.focus();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    if (event.key === "Escape") close();
    else if (isFindKey(event)) field.current?.select();
    else if (event.key === "Enter" && event.target === field.current)
      find(event.shiftKey ? "findNext" : "findPrevious");
    else return;
    event.preventDefault();
  };
  return (
    <search onKeyDown={onKeyDown}>
      <input
        ref={field}
        aria-label="Find in the scrollback"
        placeholder="Find"
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        enterkeyhint="search"
        onInput={() => find("findPrevious", true)}
      />
      <output class="about">{results}</output>
      <button type="button" aria-label="Older match" onClick={() => find("findPrevious")}>
        ↑
      </button>
      <button type="button" aria-label="Newer match" onClick={() => find("findNext")}>
        ↓
      </button>
      <button type="button" onClick={close}>
        Done
      </button>
    </search>
  );
}
