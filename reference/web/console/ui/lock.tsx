import { fingerprint } from "../../src/index.ts";
import type { Host } from "../types.ts";
import { Badge, Fingerprint } from "./parts.tsx";

/** CHN-15 */
export function HostFingerprint({
  host,
}: {
  host: Pick<Host, "noise_public_key" | "auth_public_key" | "key_fingerprint">;
}) {
  const computed = fingerprint(host);
  return (
    <>
      <Fingerprint>{computed ?? host.key_fingerprint}</Fingerprint>
      {!computed && host.key_fingerprint && " (only the server's word)"}
    </>
  );
}

export const LockBadge = ({ host: { lock } }: { host: Host }) =>
  lock ? (
    <Badge tone={lock.console ? "warn" : "plain"}>{lock.console ? "Locked, but allows the console" : "Locked"}</Badge>
  ) : null;
