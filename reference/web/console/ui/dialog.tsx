import { type ComponentChildren as Children, render } from "preact";
import { place } from "../state.ts";
import { Form, type FormProps, type Values } from "./form.tsx";
import { Button } from "./parts.tsx";

interface Question extends Pick<FormProps, "action" | "danger" | "submit"> {
  title: string;
  body?: Children;
  /** There is nothing to cancel. */
  notice?: boolean;
}

/** Asks in a modal dialog. It resolves to true once `submit` has succeeded, and to false if the person leaves. */
export function ask({ title, body, notice, submit, ...form }: Question): Promise<boolean> {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const cancel = () => dialog.close();
  const agree = async (value: Values) => {
    await submit?.(value);
    dialog.close("agreed");
  };
  dialog.ariaLabel = title;
  render(
    <Form {...form} submit={agree} others={!notice && <Button onClick={cancel}>Cancel</Button>}>
      <h2>{title}</h2>
      {body}
    </Form>,
    dialog,
  );
  dialog.showModal();
  place.listeners.add(cancel);
  return new Promise((resolve) => {
    dialog.onclose = () => {
      place.listeners.delete(cancel);
      render(null, dialog);
      dialog.remove();
      resolve(dialog.returnValue === "agreed");
    };
  });
}
