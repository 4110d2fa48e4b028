import assert from "node:assert/strict";
import { test } from "node:test";
import { OPEN, scripted } from "./scripted.ts";

const HOST = {
  state: "active",
  connected: true,
  assigned_user_id: "ann",
  llm_credentials: "none",
  session_users: [{ user_id: "ann", os_user: "a" }],
  reported_session_users: [{ os_user: "a", workdirs: [] }],
  profiles: [{ name: "shell", kind: "shell" }],
};

for (const [refusal, change] of [
  ["server_host_owner_only", { reported_is_server_host: true }],
  ["not_host_assignee", { assigned_user_id: "bob" }],
  ["i6_holder_only", { llm_credentials: "personal", credential_holder_id: "bob" }],
  ["no_session_user", { reported_session_users: [] }],
  ["host_unavailable", { connected: false }],
  ["host_unavailable", { state: "disabled" }],
  ["profile_unknown", { profiles: [] }],
  ["profile_unknown", { profiles: [{ name: "shell", kind: "claude" }], llm_credentials: "organization" }],
  [undefined, {}],
] as const) {
  test(`a step-up is asked for only if no refusal is in sight: ${JSON.stringify(change)} (AUZ-13)`, async (t) => {
    const { device, seen } = await scripted(t, {
      http({ method, url }, response) {
        if (method === "POST") response.writeHead(401).end('{"code":"step_up_required"}');
        else response.end(JSON.stringify(url?.endsWith("/me") ? { user: { id: "ann" } } : { ...HOST, ...change }));
      },
    });
    await assert.rejects(device.open(OPEN), { message: new RegExp(refusal ?? "step_up_required") });
    assert.equal(seen.filter((url) => url.endsWith("/challenge")).length, refusal ? 0 : 1);
  });
}
