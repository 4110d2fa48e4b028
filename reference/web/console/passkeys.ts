import { Failure } from "../src/index.ts";
import { post } from "./server.ts";
import { type CreationOptions, forgetPasskey, makePasskey } from "./webauthn.ts";

const MAX_NAME = 64;

/** The server's rule for a name. It would apply it only after the authenticator has stored the passkey. */
function checkName(name = ""): string {
  const { length } = [...name];
  if (!length) throw new Error("give the passkey a name");
  if (length > MAX_NAME) throw new Error(`a name can have ${MAX_NAME} characters, and this one has ${length}`);
  if (/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u.test(name)) {
    throw new Error("the name holds a tab or an invisible control character. Type it anew");
  }
  return name;
}

/** Makes a passkey for the challenge of a route, and has `register` send it to the server. */
export async function createPasskey<T>(
  name: string | undefined,
  challenge: { path: string; body?: object },
  register: (answer: object) => Promise<T>,
): Promise<T> {
  const passkey_name = checkName(name);
  const asked = await post<{ challenge_id: string; passkey_options: CreationOptions }>(challenge.path, challenge.body);
  const credential = await makePasskey(asked.passkey_options);
  try {
    return await register({ challenge_id: asked.challenge_id, credential, passkey_name });
  } catch (error) {
    // After anything but a refusal, the server may have stored it.
    if (error instanceof Failure && error.problem && (error.status ?? 500) < 500) await forgetPasskey(credential.id);
    throw error;
  }
}
