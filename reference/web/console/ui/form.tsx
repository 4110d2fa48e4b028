import type { ComponentChildren as Children } from "preact";
import { useId, useState } from "preact/hooks";
import { Failure } from "../../src/index.ts";
import { refresh } from "../state.ts";
import type { Named } from "../types.ts";
import { Problem } from "./parts.tsx";

/** A field's text without the space around it, or undefined if that is empty. */
export type Values = (name: string) => string | undefined;

export interface FormProps {
  action: string;
  danger?: boolean;
  submit?(value: Values): unknown;
  /** Buttons beside the one that submits. */
  others?: Children;
  /** Adds Cancel. In a dangerous form that has the focus, so that a second Enter does no harm. */
  cancel?(): void;
  children?: Children;
}

const unanswered = (error: unknown) => error instanceof Failure && error.reaction === "reattach_later" && !error.status;

/** A form that shows a refusal, and keeps what was typed. */
export function Form({ action, danger, submit, others, cancel, children }: FormProps) {
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  const onSubmit = async (event: Event) => {
    event.preventDefault();
    if (busy) return;
    const data = new FormData(event.target as HTMLFormElement);
    setState({ busy: true });
    try {
      await submit?.((name) => data.get(name)?.toString().trim() || undefined);
      setState({});
    } catch (error) {
      setState({ error });
    }
    refresh();
  };
  return (
    <form class="stack" onSubmit={onSubmit}>
      {children}
      <footer class="stack">
        <Problem error={error} />
        {unanswered(error) && <small>If the request reached the server, it may have taken effect all the same.</small>}
        <div class="actions">
          {others}
          {cancel && (
            <button type="button" aria-disabled={busy} autofocus={danger} onClick={cancel}>
              Cancel
            </button>
          )}
          <button type="submit" class={danger ? "primary danger" : "primary"} aria-disabled={busy}>
            {action}
          </button>
        </div>
      </footer>
    </form>
  );
}

interface FieldProps {
  label: string;
  name: string;
  value?: string;
  hint?: Children;
  optional?: boolean;
}

export function Text({ label, name, value, hint, optional, code }: FieldProps & { code?: boolean }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{optional ? `${label} (optional)` : label}</label>
      <input
        {...{ id, name }}
        class={code ? "code" : undefined}
        defaultValue={value}
        required={!optional}
        autocomplete="off"
        autocapitalize="none"
        spellcheck={false}
        aria-describedby={`${id}-hint`}
      />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface ChoiceProps extends FieldProps {
  options: (Named & { group?: string })[];
  /** Words the empty choice, which only an optional field accepts. */
  none?: string;
  /** What is chosen now, if the caller keeps that. */
  current?: string;
  onChange?(id: string): void;
}

export function Choice(props: ChoiceProps) {
  const { label, name, hint, optional, options, none, onChange } = props;
  const id = useId();
  const [value, setValue] = useState(props.value ?? (none ? "" : options[0]?.id));
  const change = (chosen: string) => {
    setValue(chosen);
    onChange?.(chosen);
  };
  const among = (group?: string) =>
    options
      .filter((option) => option.group === group)
      .map((option) => (
        <option key={option.id} value={option.id}>
          {option.name}
        </option>
      ));
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        {...{ id, name, value: props.current ?? value }}
        required={!optional}
        onChange={(event) => change(event.currentTarget.value)}
        aria-describedby={`${id}-hint`}
      >
        {none && <option value="">{none}</option>}
        {among()}
        {[...new Set(options.flatMap(({ group }) => group ?? []))].map((group) => (
          <optgroup key={group} label={group}>
            {among(group)}
          </optgroup>
        ))}
      </select>
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export const Check = ({ label, name, value }: { label: string; name: string; value?: boolean }) => (
  <label class="check">
    <input type="checkbox" name={name} defaultChecked={value} /> {label}
  </label>
);

/** The members of `typed` that differ from `before`. Sending only these lets another's change in the meantime stand. */
export function changed<T extends object>(before: T, typed: Partial<T>): Partial<T> | undefined {
  const members = Object.entries(typed).filter(([member, now]) => now !== before[member as keyof T]);
  return members.length ? (Object.fromEntries(members) as Partial<T>) : undefined;
}

export const Reason = () => <Text label="Reason" name="reason" optional />;
export const reasonOf = (value?: Values) => value?.("reason") ?? "from the console";
