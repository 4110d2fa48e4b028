import { readFileSync } from "node:fs";
import { Device, ed25519Signer, fromBase64url, memoryPins, nativeLogin } from "bothy-terminal";
import { dial } from "bothy-terminal/node";

type Demo = Record<
  "url" | "host_id" | "profile" | "device_id" | "login_id" | "access_token" | "refresh_token",
  string
> &
  Record<"dpop_jwk" | "step_up_jwk", { d: string }>;

function read(file: string): Demo {
  const text = readFileSync(file, "utf8");
  try {
    const demo = JSON.parse(text);
    if (demo.dpop_jwk) return demo;
  } catch {
    // The parser's error would quote the file, and so a token (DEV-29).
  }
  throw new Error("this is not a file of `bothy demo --serve`");
}

/** The device whose login `bothy demo --serve FILE` has written. */
export function demoDevice(file: string) {
  const demo = read(file);
  const login = nativeLogin({
    accessToken: demo.access_token,
    loginId: demo.login_id,
    dpopKey: ed25519Signer(fromBase64url(demo.dpop_jwk.d)),
    stepUpKey: ed25519Signer(fromBase64url(demo.step_up_jwk.d)),
    async renew(post) {
      const answer = await post("/auth/refresh", { refresh_token: demo.refresh_token });
      return answer.access_token as string; // The library checks it.
    },
  });
  // The demo's host is new each time. A real device keeps its pins, as storagePins does.
  const device = new Device({ server: demo.url, deviceId: demo.device_id, login, pins: memoryPins(), dial });
  return { device, hostId: demo.host_id, profile: demo.profile };
}
