// The library reads a credential's members itself. Those of some password managers throw in toJSON.
import * as webauthn from "@simplewebauthn/browser";

export type CreationOptions = webauthn.PublicKeyCredentialCreationOptionsJSON;

/** Answers `passkey_options`, which the server leaves out for a person who has no passkey. */
export async function signWithPasskey(options: unknown, signal?: AbortSignal): Promise<unknown> {
  if (!options) throw new Error("this needs a passkey, and you have none. An invitation from an owner adds one");
  signal?.throwIfAborted();
  const cancel = () => webauthn.WebAuthnAbortService.cancelCeremony();
  signal?.addEventListener("abort", cancel);
  try {
    const optionsJSON = options as webauthn.PublicKeyCredentialRequestOptionsJSON;
    return await webauthn.startAuthentication({ optionsJSON });
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof webauthn.WebAuthnError ? error.cause : error; // the page has words for the browser's own errors
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}

export const makePasskey = (optionsJSON: CreationOptions) => webauthn.startRegistration({ optionsJSON });

/** Asks the authenticator to drop a passkey. Not every browser can. */
export const forgetPasskey = (credentialID: string) =>
  webauthn.sendSignal({ signalName: "unknownCredential", rpID: location.hostname, credentialID }).catch(() => {});
