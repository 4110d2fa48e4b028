import "@xterm/xterm/css/xterm.css";
import "./style/base.css";
import "./style/layout.css";
import "./style/audit.css";
import "./style/terminal.css";
import { type ComponentChildren as Children, render } from "preact";
import { Failure } from "../src/index.ts";
import { ApprovalPage } from "./pages/approval.tsx";
import { AuditPage } from "./pages/audit.tsx";
import { InvitationPage, LoginPage } from "./pages/entry.tsx";
import { HostPage } from "./pages/host.tsx";
import { HostsPage } from "./pages/hosts.tsx";
import { PeoplePage } from "./pages/people.tsx";
import { PersonPage } from "./pages/person.tsx";
import { SessionsPage } from "./pages/sessions.tsx";
import { get, login, me } from "./server.ts";
import { overdue, place, refresh, useLoad, useShared } from "./state.ts";
import { TerminalPage } from "./terminal/page.tsx";
import type { Me } from "./types.ts";
import { Await, Button, Heading, Name, Note } from "./ui/parts.tsx";

const isId = (text?: string): text is string => /^[0-9a-f-]{36}$/.test(text ?? "");

async function loadLogin(): Promise<true> {
  const before = login.value;
  if (before && !before.me) return true;
  try {
    const current = await get<Me>("/me");
    if (login.value === before) login.set({ me: current });
  } catch (error) {
    if (!(error instanceof Failure && error.status === 401)) throw error;
    if (!login.value) login.set({});
  }
  return true;
}

function App() {
  const here = useShared(place);
  const who = useShared(login);
  const loaded = useLoad(loadLogin, "", 60_000);
  const query = new URLSearchParams(here);
  const [invitation, approval] = [query.get("invite"), query.get("approve")?.trim().toLowerCase()];
  const [, section = "", id] = here.split("/");

  if (!who) return <Await loaded={loaded}>{() => null}</Await>;
  if (invitation !== null) return <InvitationPage key={invitation} code={invitation} />;
  if (!who.me) return <LoginPage ended={who.ended} approving={!!approval} />;
  if (isId(approval)) return <ApprovalPage key={approval} id={approval} />;
  if (section === "terminal") return <TerminalPage sessionId={isId(id) ? id : undefined} />;
  return (
    <Frame section={here ? section : "hosts"}>
      <main key={here}>
        <Overdue />
        {page(here ? section : "hosts", isId(id) ? id : undefined)}
      </main>
    </Frame>
  );
}

function page(section: string, id?: string): Children {
  const { user } = me();
  if (section === "hosts") return id ? <HostPage id={id} /> : <HostsPage />;
  if (section === "sessions") return <SessionsPage />;
  if (section === "account") return <PersonPage id={user.id} />;
  if (section === "people" && user.owner) return id ? <PersonPage id={id} /> : <PeoplePage />;
  if (section === "audit" && user.owner) return <AuditPage />;
  return <Heading title="There is no such page" />;
}

const Overdue = () =>
  useShared(overdue) ? (
    <Note tone="warn">
      <div class="heading">
        The server has not answered for a while.
        <Button onClick={refresh}>Ask again</Button>
      </div>
    </Note>
  ) : null;

function Frame({ section, children }: { section: string; children: Children }) {
  const { user } = me();
  const link = (to: string, label: Children) => (
    <a href={`#/${to}`} class={to} aria-current={to === section ? "page" : undefined}>
      {label}
    </a>
  );
  return (
    <>
      <header class="top">
        <span class="brand">
          <img src="icon.svg" alt="" /> Bothy
        </span>
        <nav aria-label="Main">
          {link("hosts", "Hosts")}
          {link("sessions", "Sessions")}
          {user.owner && link("people", "People")}
          {user.owner && link("audit", "Audit")}
        </nav>
        {link("account", <Name>{user.name}</Name>)}
      </header>
      {children}
    </>
  );
}

if (window.PublicKeyCredential !== undefined && CSS.supports("color", "light-dark(red, red)")) {
  document.body.replaceChildren();
  render(<App />, document.body.appendChild(document.createElement("div")));
}
