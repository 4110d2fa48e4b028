import { readFileSync } from "node:fs";
import { Device, ed25519Signer, fromBase64url, memoryPins, nativeLogin } from "../src/index.ts";
import { isObject, isString, parseOrUndefined, withMembers } from "../src/json.ts";
import { dial } from "../src/node.ts";

/** The device whose login `bothy demo --serve FILE` has written. */
export function demoDevice(file: string) {
  const demo = withMembers(parseOrUndefined(readFileSync(file, "utf8").trim()), {
    url: isString,
    host_id: isString,
    profile: isString,
    device_id: isString,
    login_id: isString,
    access_token: isString,
    refresh_token: isString,
    dpop_jwk: isObject,
    step_up_jwk: isObject,
  });
  const key = (jwk: unknown) => ed25519Signer(fromBase64url(withMembers(jwk, { d: isString }).d));

  const login = nativeLogin({
    accessToken: demo.access_token,
    loginId: demo.login_id,
    dpopKey: key(demo.dpop_jwk),
    stepUpKey: key(demo.step_up_jwk),
    async renew(post) {
      const answer = await post("/auth/refresh", { refresh_token: demo.refresh_token });
      return withMembers(answer, { access_token: isString }).access_token;
    },
  });
  // The demo's host is new each time. A real device keeps its pins, as storagePins does.
  const device = new Device({ server: demo.url, deviceId: demo.device_id, login, pins: memoryPins(), dial });
  return { device, hostId: demo.host_id, profile: demo.profile };
}
