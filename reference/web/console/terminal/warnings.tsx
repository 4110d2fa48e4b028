import type { Pin } from "../../src/index.ts";
import { loadAccess } from "../directory.ts";
import { get, me } from "../server.ts";
import type { Host, User } from "../types.ts";
import { ask } from "../ui/dialog.tsx";
import { Text } from "../ui/form.tsx";
import { HostFingerprint } from "../ui/lock.tsx";
import { Fact, Fingerprint, Name, Note } from "../ui/parts.tsx";
import { explainObstacles } from "../words/obstacles.ts";

/** AUZ-20 */
export async function agreeToForeignHost(host: Host): Promise<boolean> {
  const [assignee, [own]] = await Promise.all([
    get<User>(`/users/${host.assigned_user_id}`),
    loadAccess({ host_id: host.id, user_id: me().user.id }),
  ]);
  if (own?.obstacles.length) throw new Error(explainObstacles(own.obstacles));
  return ask({
    title: "This is another person's host",
    body: (
      <p>
        <strong>
          <Name>{host.name}</Name>
        </strong>{" "}
        is assigned to <Name>{assignee.name}</Name>. As an owner you may open a terminal there, and the audit log
        records that you did.
      </p>
    ),
    action: "Open anyway",
  });
}

/** Reads a fingerprint as people type it, in Crockford's base32. */
const normalize = (typed = "") =>
  typed
    .toUpperCase()
    .replace(/[\s\p{Pd}\p{Cf}]/gu, "")
    .replace(/O/g, "0")
    .replace(/[IL]/g, "1");

/** DEV-23 */
export const agreeToNewKey = (host: Host, pinned: Pin, offered: Pin) =>
  ask({
    title: "The host's key has changed",
    body: (
      <>
        <Note tone="bad">
          Either{" "}
          <strong>
            <Name>{host.name}</Name>
          </strong>{" "}
          was paired anew, or someone is posing as it and would see all that you type.
        </Note>
        <dl class="facts stacked">
          <Fact label="Known to this browser">
            <Fingerprint>{pinned.key_fingerprint}</Fingerprint>
          </Fact>
          <Fact label="Offered now">
            <HostFingerprint host={offered} />
          </Fact>
        </dl>
        <Text
          label="First 8 characters that the host shows"
          name="fingerprint"
          hint="Run bothy-host fingerprint on the host itself, or ask the owner who paired it."
          code
        />
      </>
    ),
    action: "Trust the new key",
    danger: true,
    submit(value) {
      if (!offered.auth_public_key)
        throw new Error("the server withholds one of the host's keys, so a match proves nothing"); // CHN-15
      const typed = normalize(value("fingerprint"));
      if (typed.length < 8 || !normalize(offered.key_fingerprint).startsWith(typed)) {
        throw new Error("that is not how the offered fingerprint begins");
      }
    },
  });

/** DEV-25. xterm.js offers only http and https links. */
export function confirmLink(link: string): void {
  const { href, host } = new URL(link);
  ask({
    title: "Open this link?",
    body: (
      <dl class="facts stacked">
        <Fact label="Site">{host}</Fact>
        <Fact label="Full address, which the output chose">
          <code>{href}</code>
        </Fact>
      </dl>
    ),
    action: "Open the link",
    submit: () => window.open(href, "_blank", "noopener,noreferrer"),
  });
}
