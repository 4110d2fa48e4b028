import type { ComponentChildren as Children } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Loaded, restoreScroll } from "../state.ts";
import { explain } from "../words/errors.ts";

export type Tone = "good" | "warn" | "bad" | "plain";

/** A name that others chose. Its writing direction stays inside it (DEV-28). */
export const Name = ({ children }: { children?: string }) => <bdi>{children}</bdi>;

export const Badge = ({ tone = "plain", children }: { tone?: Tone; children: Children }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Note = ({ tone = "plain", children }: { tone?: Tone; children: Children }) => (
  <div class={`note ${tone}`} role={tone === "bad" ? "alert" : "status"}>
    {children}
  </div>
);

export const Problem = ({ error }: { error: unknown }) => (error ? <Note tone="bad">{explain(error)}</Note> : null);

export const Button = (props: { onClick(): unknown; kind?: "primary" | "danger"; children: Children }) => (
  <button type="button" class={props.kind} onClick={() => props.onClick()}>
    {props.children}
  </button>
);

/** A page's heading. It takes the focus that the last page has left behind, and puts the page where it was. */
export function Heading({ title, children }: { title: string; children?: Children }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Bothy`;
    if (document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
  }, [title]);
  useLayoutEffect(restoreScroll, []);
  return (
    <div class="heading">
      <h1 ref={heading} tabIndex={-1}>
        <Name>{title}</Name>
      </h1>
      <div class="actions">{children}</div>
    </div>
  );
}

export const Section = (props: { title: string; action?: Children; children: Children }) => (
  <section aria-label={props.title}>
    <div class="heading">
      <h2>{props.title}</h2>
      <div class="actions">{props.action}</div>
    </div>
    {props.children}
  </section>
);

export const Rows = ({ empty, children }: { empty: string; children: Children[] }) =>
  children.length ? <ul class="card rows">{children}</ul> : <p class="card empty">{empty}</p>;

export const Row = (props: { title: Children; about?: Children; children?: Children }) => (
  <li>
    <div class="what">
      <div class="title">{props.title}</div>
      {props.about && <div class="about">{props.about}</div>}
    </div>
    <div class="actions">{props.children}</div>
  </li>
);

export const Fact = ({ label, children }: { label: string; children: Children }) => (
  <div>
    <dt>{label}</dt>
    <dd>{children}</dd>
  </div>
);

export const Fingerprint = ({ children }: { children?: string }) => <code class="fingerprint">{children}</code>;

export function Copyable({ children }: { children: string }) {
  const [label, setLabel] = useState("Copy");
  const copy = () =>
    navigator.clipboard.writeText(children).then(
      () => setLabel("Copied"),
      () => setLabel("Not allowed"),
    );
  return (
    <div class="copyable">
      <code>{children}</code>
      <Button onClick={copy}>{label}</Button>
    </div>
  );
}

/** Shows data once it is there. An error stands above the last data that loaded. */
export const Await = <T,>({ loaded, children }: { loaded: Loaded<T>; children(data: T): Children }) => (
  <>
    <Problem error={loaded.error} />
    {loaded.data === undefined ? !loaded.error && <p class="loading">Loading…</p> : children(loaded.data)}
  </>
);

/** A page without navigation, for one decision. */
export const Lone = ({ title, children }: { title: string; children: Children }) => (
  <main class="lone">
    <p class="brand">
      <img src="icon.svg" alt="" /> Bothy
    </p>
    <div class="card stack">
      <Heading title={title} />
      {children}
    </div>
  </main>
);
