import type { OnHost } from "../../directory.ts";
import { Badge, Name, Row, Rows, Section } from "../../ui/parts.tsx";
import { finding } from "../../words/doctor.ts";

export function Doctor({ host, directory }: OnHost) {
  const noted = host.doctor.filter(({ ok, code }) => !ok || code).sort((a, b) => Number(a.ok) - Number(b.ok));
  // Several checks may say the same.
  const findings = [...new Map(noted.map((f) => [`${f.ok} ${f.code ?? f.check} ${f.session_user}`, f])).values()];
  const concerned = (account: string) => {
    const person = host.session_users?.find(({ os_user }) => os_user === account)?.user_id;
    return (
      <p>
        Concerns {person ? <Name>{directory.name(person)}</Name> : "nobody who is assigned"}, account{" "}
        <code>{account}</code>
      </p>
    );
  };
  return (
    <Section title="Doctor">
      <Rows empty="Every check passes.">
        {findings.map(({ check, ok, code, session_user }) => (
          <Row
            key={`${check} ${code} ${session_user}`}
            title={finding(code) ?? code ?? check}
            about={
              <>
                {session_user && concerned(session_user)}
                <code>{code ?? check}</code>
              </>
            }
          >
            <Badge tone={ok ? "warn" : "bad"}>{ok ? "Warning" : "Fails"}</Badge>
          </Row>
        ))}
      </Rows>
      {findings.length > 0 && (
        <p class="about">
          On the host, <code>bothy-host doctor</code> names the paths and says how to mend each.
        </p>
      )}
    </Section>
  );
}
