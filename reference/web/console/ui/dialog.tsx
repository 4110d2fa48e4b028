import { type ComponentChildren as Children, render } from "preact";
import { place } from "../state.ts";
import { Form, type FormProps, type Values } from "./form.tsx";
import { Name } from "./parts.tsx";

interface Question extends Pick<FormProps, "action" | "danger" | "submit"> {
  title: string;
  /** The name of what the question is about. */
  subject?: string;
  body?: Children;
  /** There is nothing to cancel. */
  notice?: boolean;
}

/**
 * Asks in a modal dialog. It resolves to true once `submit` has succeeded, and to false if the person leaves.
 * A request cannot be called back, so nobody can leave while `submit` is at work.
 */
export function ask({ title, subject, body, notice, submit, ...form }: Question): Promise<boolean> {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  let acting = false;
  const cancel = () => acting || dialog.close();
  const agree = async (value: Values) => {
    const work = submit?.(value); // One that only goes to another page closes the dialog before that page draws.
    acting = dialog.open;
    try {
      await work;
    } finally {
      acting = false;
    }
    dialog.close("agreed");
  };
  dialog.ariaLabel = subject ? `${title} ${subject}` : title;
  render(
    <Form {...form} submit={agree} cancel={notice ? undefined : cancel}>
      <hgroup>
        <h2>{title}</h2>
        {subject && (
          <p class="subject">
            <Name>{subject}</Name>
          </p>
        )}
      </hgroup>
      {body}
    </Form>,
    dialog,
  );
  dialog.showModal();
  place.listeners.add(cancel);
  dialog.oncancel = () => !acting;
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (acting) return dialog.showModal(); // A browser does not let a page refuse Escape twice.
      place.listeners.delete(cancel);
      render(null, dialog);
      dialog.remove();
      resolve(dialog.returnValue === "agreed");
    };
  });
}
