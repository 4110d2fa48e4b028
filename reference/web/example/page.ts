// A shell in a page, with the console's cookie. Serve it with index.html, and run `bothy demo --proxy` on that server.
import { consoleLogin, Device, storagePins } from "bothy-terminal";

const server = `${location.origin}/bothy`;
const screen = document.querySelector("pre") as HTMLElement;
const input = document.querySelector("input") as HTMLInputElement;
const say = (text: string) => document.querySelector("p")?.replaceChildren(text);

// Some password managers' credentials throw in toJSON. The README shows a library that does without it.
async function passkey(options: unknown, signal?: AbortSignal) {
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(options as PublicKeyCredentialRequestOptionsJSON);
  return ((await navigator.credentials.get({ publicKey, signal })) as PublicKeyCredential).toJSON();
}

async function shell(): Promise<string> {
  const me = await fetch(`${server}/api/v1/me`);
  if (!me.ok) return "Log in to the console first.";
  const deviceId = (await me.json()).device_id;
  const device = new Device({ server, deviceId, login: consoleLogin({ passkey }), pins: storagePins(localStorage) });
  const [host] = (await device.api.call("GET", "/hosts")).items as [{ id: string }];

  // A text node obeys no escape sequence. An app has a terminal here, such as xterm.js.
  const text = new TextDecoder();
  const session = device.session({
    hostId: host.id,
    profile: "shell",
    facts: { TERM: "dumb" },
    terminal: {
      size: () => ({ cols: 80, rows: 24 }),
      output: (bytes) => screen.append(text.decode(bytes, { stream: true })),
      replayBegin: () => screen.replaceChildren(),
    },
    onStatus({ link, held, waiting }) {
      say(`The link is ${link}.`);
      if (held) session.release(confirm(`Send the ${waiting} bytes that you typed while the link was down?`));
    },
  });
  input.onchange = () => {
    session.write(`${input.value}\r`);
    input.value = "";
  };
  const end = await session.ended;
  if (end.type === "failed") throw end.failure;
  return end.type === "exit" ? `The shell has ended with ${end.exitCode}.` : "The session is over.";
}

shell().then(say, (error) => say(`${error}`));
