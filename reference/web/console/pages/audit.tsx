import { useLayoutEffect, useRef } from "preact/hooks";
import { type Directory, loadDirectory } from "../directory.ts";
import { getPage } from "../server.ts";
import { restoreScroll, useFilters, useLoad } from "../state.ts";
import type { AuditEntry } from "../types.ts";
import { Choice } from "../ui/form.tsx";
import { Await, Button, Heading, Name, Rows } from "../ui/parts.tsx";
import { labelOf } from "../ui/session.tsx";
import { topics } from "../words/actions.ts";
import { dayAgo, startOfDay } from "../words/time.ts";
import { Entry } from "./audit-entry.tsx";

type Filters = ReturnType<typeof useFilters>[0];

/** Most openings begin with a request for a step-up, which is nobody's news. */
const USUAL_RESULTS = "allowed,failed,denied";

const results = [
  { id: "allowed", name: "Allowed" },
  { id: "denied,failed", name: "Denied or failed" },
  { id: "step_up", name: "Step-up asked for" },
  { id: `${USUAL_RESULTS},step_up`, name: "Any, also step-ups asked for" },
];

const actions = Object.entries(topics).flatMap(([group, words]) =>
  Object.entries(words).map(([id, name]) => ({ id, name, group })),
);

/** From how many days ago, and up to how many. */
const periods: Record<string, [number, number]> = { Today: [0, 0], Yesterday: [1, 1], "Last 7 days": [6, 0] };

const queryOf = (filters: Filters) => ({
  action: filters.action,
  result: filters.result ?? USUAL_RESULTS,
  person_id: filters.person,
  host_id: filters.host,
  device_id: filters.device,
  session_id: filters.session,
  since: startOfDay(filters.from),
  until: startOfDay(filters.to, 1),
  cursor: filters.before,
  limit: "50",
  names: "true",
  results: "true",
});

function linkTo(filters: Filters): string {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value) as string[][]);
  return `#/audit${query.size ? `?${query}` : ""}`;
}

export function AuditPage() {
  const [filters, setFilters] = useFilters();
  const change = (members: Record<string, string>) => setFilters({ ...members, before: "" });
  return (
    <Await loaded={useLoad(loadDirectory, "", 60_000)}>
      {(directory) => (
        <>
          <Heading title="Audit log">
            {Object.keys(filters).length > 0 && <a href="#/audit">Clear the filters</a>}
          </Heading>
          <FilterFields {...{ filters, change, directory }} />
          <Entries filters={filters} />
        </>
      )}
    </Await>
  );
}

function FilterFields(props: {
  filters: Filters;
  change(members: Record<string, string>): void;
  directory: Directory;
}) {
  const { filters, change, directory } = props;
  const by = (name: string) => ({
    ...{ name, none: "Any", optional: true, current: filters[name] ?? "" },
    onChange: (id: string) => change({ [name]: id }),
  });
  const day = (label: string, name: string) => (
    <div class="field">
      <label for={name}>{label}</label>
      <input
        {...{ id: name, type: "date", max: "9999-12-30", value: filters[name] ?? "" }}
        onChange={(event) => change({ [name]: event.currentTarget.value })}
      />
    </div>
  );
  return (
    <>
      <div class="filters audit-filters">
        <Choice label="Person" options={directory.users} {...by("person")} />
        <Choice label="Host" options={directory.hosts} {...by("host")} />
        <Choice label="Action" options={actions} {...by("action")} />
        <Choice label="Outcome" options={results} {...by("result")} none="Allowed or not" />
        {day("From", "from")}
        {day("To", "to")}
      </div>
      <div class="actions start">
        {Object.entries(periods).map(([label, [from, to]]) => (
          <Button key={label} onClick={() => change({ from: dayAgo(from), to: dayAgo(to) })}>
            {label}
          </Button>
        ))}
        <span class="about">Times are those of {Intl.DateTimeFormat().resolvedOptions().timeZone}.</span>
      </div>
    </>
  );
}

function Entries({ filters }: { filters: Filters }) {
  const query = queryOf(filters);
  const key = JSON.stringify(query);
  const { data, error } = useLoad(async () => ({ key, ...(await getPage<AuditEntry>("/audit", query)) }), key, 30_000);
  const page = data?.key === key ? data : undefined; // The rows of other filters must not pass for an answer.

  const scrolledFor = useRef<unknown>(undefined);
  useLayoutEffect(() => {
    if (!page || scrolledFor.current === history.state) return;
    scrolledFor.current = history.state;
    restoreScroll();
  });

  const only = (kind: "device" | "session", id = filters[kind]) =>
    id && (
      <p>
        Only the {kind} <Name>{labelOf({ id, name: page?.items[0]?.names?.[id] })}</Name>.{" "}
        <a href={linkTo({ ...filters, [kind]: "", before: "" })}>Show every {kind}</a>
      </p>
    );
  return (
    <>
      {only("device")}
      {only("session")}
      <Await loaded={{ data: page, error }}>
        {({ items, next_cursor }) => (
          <>
            <Rows empty="No entry matches.">
              {items.map((entry) => (
                <Entry key={entry.seq} entry={entry} />
              ))}
            </Rows>
            <div class="actions paging">
              {filters.before && <a href={linkTo({ ...filters, before: "" })}>Newest</a>}
              {next_cursor && <a href={linkTo({ ...filters, before: next_cursor })}>Older</a>}
            </div>
          </>
        )}
      </Await>
    </>
  );
}
