import { useId, useRef } from "preact/hooks";
import { useFilters } from "../state.ts";

const fold = (text: string) =>
  text
    .normalize("NFKD")
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .toLowerCase();

/** Whether each word of the query is somewhere in the texts, whatever the case and the accents. */
export function matches(query = "", ...texts: (string | undefined)[]): boolean {
  const all = fold(texts.join(" "));
  return fold(query)
    .split(/\s+/)
    .every((word) => all.includes(word));
}

export function SearchField(props: {
  label: string;
  placeholder?: string;
  value: string;
  onInput(text: string): void;
}) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      <input
        {...{ id, type: "search", value: props.value, placeholder: props.placeholder }}
        autocomplete="off"
        autocapitalize="none"
        spellcheck={false}
        onInput={(event) => props.onInput(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
    </div>
  );
}

/** A list this short is read faster than it is searched. */
export const FEW = 6;

/** Sets a page's filters `q` and `show`. The view `all` is the default. */
export function Search({ by, views, among }: { by: string; views: Record<string, { name: string }>; among: number }) {
  const [{ q = "", show }, setFilters] = useFilters();
  const id = useId();
  const used = useRef(false); // It does not vanish under the hands of someone who empties it.
  used.current ||= among > FEW || !!q || !!show;
  return used.current ? (
    <search class="filters">
      <SearchField label="Search" placeholder={by} value={q} onInput={(q) => setFilters({ q })} />
      <div class="field">
        <label for={id}>Show</label>
        <select
          id={id}
          value={show && Object.hasOwn(views, show) ? show : "all"}
          onChange={({ currentTarget: { value } }) => setFilters({ show: value === "all" ? "" : value })}
        >
          {Object.entries(views).map(([view, { name }]) => (
            <option key={view} value={view}>
              {name}
            </option>
          ))}
        </select>
      </div>
    </search>
  ) : null;
}

/** The view that the filter `show` names. */
export const viewOf = <T,>(views: Record<string, T> & { all: T }, show = ""): T =>
  (Object.hasOwn(views, show) && views[show]) || views.all;
