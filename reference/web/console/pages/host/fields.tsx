import { useState } from "preact/hooks";
import { type Directory, enabledPeople, type OnHost } from "../../directory.ts";
import type { Host } from "../../types.ts";
import { Choice, type Values } from "../../ui/form.tsx";

export const AssigneeField = ({ directory, value }: { directory: Directory; value?: string }) => (
  <Choice
    {...{ label: "Assigned to", name: "assignee", none: "Nobody", value, optional: true }}
    options={enabledPeople(directory, value)}
    hint="Besides the owners, only this person can open terminals here."
  />
);

export function LLMFields({ host, directory }: OnHost) {
  const [llm, setLLM] = useState<string>(host.llm_credentials);
  const options = [
    { id: "none", name: "None" },
    { id: "organization", name: "The organization's API key" },
    { id: "personal", name: "One person's own subscription" },
  ];
  return (
    <>
      <Choice label="LLM login on this host" name="llm" value={llm} options={options} onChange={setLLM} />
      {llm === "personal" && (
        <Choice
          {...{ label: "Holder", name: "holder", none: "Choose…", value: host.credential_holder_id }}
          options={enabledPeople(directory, host.credential_holder_id)}
          hint="Nobody else can open terminals here, not even an owner."
        />
      )}
    </>
  );
}

export const llmOf = (value: Values) => ({
  llm_credentials: value("llm") as Host["llm_credentials"],
  credential_holder_id: value("holder"),
});
