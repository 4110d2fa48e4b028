// The conformance adapter (conformance/README.md). It calls the library and reports; the runner judges.
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import * as bothy from "../src/index.ts";
import { Resuming, Running } from "./resuming.ts";
import { vectorKinds } from "./vectors.ts";

// biome-ignore lint/suspicious/noExplicitAny: the runner's requests are taken on trust
type Request = any;

/** What differs between Node and a browser. */
interface Platform {
  name: string;
  variant: string;
  features?: string[];
  dial?: bothy.Dial;
  /** Makes this CA, if any, the one that requests and streams trust. */
  trust?(ca?: string): void;
}

/** Returns the function that takes each message of the runner. */
export function adapter({ name, variant, features = [], dial, trust }: Platform, send: (message: string) => void) {
  const emit = (message: object) => send(JSON.stringify(message));
  let device: bothy.Device | undefined;
  let attachment: bothy.Attachment | Resuming | Running | undefined;
  let restart: () => void;
  const items = new Map<string, string>();
  const pins = bothy.storagePins({ getItem: (name) => items.get(name) ?? null, setItem: items.set.bind(items) });
  let reading: Promise<void> | undefined;
  let goOn = () => {};

  async function login(r: Request) {
    trust?.(r.ca);
    const keys = { dpopKey: await bothy.p256Signer(), stepUpKey: bothy.ed25519Signer() };
    const lock = { key: await bothy.p256Signer(), load: () => items.get("lock"), save: items.set.bind(items, "lock") };
    // What an app would keep in its storage.
    const stored = { token: r.access_token };
    items.clear();
    const newLogin = () =>
      variant === "cookie"
        ? bothy.consoleLogin({ passkey: async () => r.passkey })
        : bothy.nativeLogin({
            ...keys,
            accessToken: stored.token,
            loginId: r.login_id,
            async renew() {
              stored.token &&= r.renewed_access_token;
              return r.renewed_access_token;
            },
            onLogout: () => delete stored.token,
          });
    restart = () => {
      attachment?.detach();
      attachment = device = undefined;
      pause(false);
      if (variant !== "cookie" && !stored.token) return;
      device = new bothy.Device({
        server: r.server,
        deviceId: r.device_id,
        login: newLogin(),
        pins,
        lock: variant === "cookie" ? undefined : lock,
        dial,
      });
    };
    restart();
    return variant === "cookie" ? {} : { step_up_jwk: keys.stepUpKey.jwk };
  }

  function pause(paused: boolean) {
    if (paused) {
      reading ??= new Promise((resolve) => {
        goOn = resolve;
      });
    } else {
      goOn();
      reading = undefined;
    }
  }

  async function connect(r: Request) {
    if (!device) throw new Error("there is no login");
    const event = (event: string, members: object) => emit({ id: r.id, event, ...members });
    const deliver = async (data: Uint8Array, members: object) => {
      if (reading) await reading;
      event("data", { data: bytesToHex(data), ...members });
    };
    const opening = { profile: r.profile, kind: r.kind, workdirIndex: r.workdir_index };
    const attempt = {
      hostId: r.host_id,
      hostName: r.host_name,
      terminal: {
        size: () => ({ cols: r.cols, rows: r.rows }),
        output: (data: Uint8Array, replay: boolean) => deliver(data, { replay }),
      },
      acceptNewKey(pinned: bothy.Pin, offered: bothy.Pin) {
        event("key_changed", { pinned: pinned.key_fingerprint, offered: offered.key_fingerprint });
        return r.accept_new_key;
      },
    };
    attachment = undefined;
    if (r.resume) {
      const command = r.command === undefined ? undefined : hexToBytes(r.command);
      const target = r.op === "open" ? { ...opening, command } : { sessionId: r.session_id };
      const readers = {
        stdout: (data: Uint8Array) => deliver(data, {}),
        stderr: (data: Uint8Array) => deliver(data, { stderr: true }),
      };
      attachment =
        command && !r.pty
          ? new Running(device, { ...attempt, ...opening, ...readers, command, facts: r.terminal }, event)
          : new Resuming(device, { ...attempt, ...target, facts: r.terminal }, event);
      attachment.session.ended.then((end) => event("end", describe(end)));
      return attachment.started;
    }
    try {
      attachment = await (r.op === "open"
        ? device.open({ ...attempt, ...opening })
        : device.attach({ ...attempt, sessionId: r.session_id }));
      attachment.ended.then((end) => event("end", describe(end)));
    } catch (failure) {
      if (!(failure instanceof bothy.Failure)) throw failure;
      event("end", describe({ type: "failed", failure }));
    }
  }

  function current() {
    if (!attachment) throw new Error("there is no attachment");
    return attachment;
  }

  function resuming(): Resuming {
    if (!(attachment instanceof Resuming)) throw new Error("there is no attachment with resume");
    return attachment;
  }

  function running(): Running {
    if (!(attachment instanceof Running)) throw new Error("there is no command");
    return attachment;
  }

  const ops: Record<string, (r: Request) => unknown> = {
    hello: () => ({
      version: 1,
      role: "device",
      name,
      variant,
      responder: true,
      extensions: `resume,terminal,screen,limits,exec,exec-pty${variant === "cookie" ? "" : ",lock"}`,
      features: ["pause", "restart", "damage", ...features],
    }),
    restart: () => restart(),
    damage_pins() {
      for (const [name, text] of items) items.set(name, text.slice(0, 20));
      restart();
    },
    login,
    open: connect,
    attach: connect,
    write: async (r) => void (await current().write(hexToBytes(r.data))),
    resize: (r) => void current().resize(r),
    close: () => void current().close(),
    detach: () => current().detach(),
    pause: (r) => pause(r.paused),
    release: (r) => resuming().session.release(r.send),
    eof: () => running().endInput(),
    signal: (r) => running().signal(r.signal),
    shut: (r) => running().session.shut(r.stream === 1 ? "stdout" : "stderr"),
    lock_join: async (r) => ({ device_code: await device?.lock?.join(r.code) }),
    close_session: (r) => device?.closeSession(r.session_id, r.reason),
  };

  async function handle(r: Request) {
    const run = r.op === "vector" ? vectorKinds[r.kind] : ops[r.op];
    if (!run) return emit({ id: r.id, unsupported: true });
    try {
      emit({ id: r.id, result: (await run(r.input ?? r)) ?? {} });
    } catch (error) {
      emit({ id: r.id, error: String(error) });
    }
  }

  let queue = Promise.resolve();
  return (message: string) => {
    const r = JSON.parse(message);
    // A write may wait for room, and other requests are handled meanwhile.
    const mayWait = () => (r.op === "write" || r.op === "eof") && attachment && "started" in attachment;
    queue = queue.then(() => (mayWait() ? void handle(r) : handle(r)));
  };
}

function describe(end: bothy.End | bothy.SessionEnd): object {
  if (end.type === "exit") return { exit_code: end.exitCode };
  if (end.type !== "failed") return { reaction: "stop", confirmed: "confirmed" in end ? end.confirmed : undefined };
  const { reaction, cutOff, problem, reason, retryAfter, message } = end.failure;
  return { reaction, cut_off: cutOff, problem, reason, retry_after: retryAfter, error: message };
}
