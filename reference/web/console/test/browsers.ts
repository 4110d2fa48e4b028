import { chromium, firefox, type LaunchOptions, type Page } from "playwright-core";

async function launchChromium(options: LaunchOptions) {
  async function equip(page: Page) {
    const cdp = await page.context().newCDPSession(page);
    await cdp.send("WebAuthn.enable");
    const { authenticatorId } = await cdp.send("WebAuthn.addVirtualAuthenticator", {
      options: {
        protocol: "ctap2",
        transport: "internal",
        hasResidentKey: true,
        hasUserVerification: true,
        isUserVerified: true,
      },
    });
    return { cdp, authenticatorId };
  }
  return { browser: await chromium.launch(options), equip };
}

interface BiDi {
  send(method: string, params: object): Promise<{ type?: string; contexts?: { context: string }[] }>;
}
type Internals = { _connection: { toImpl(browser: unknown): { _browserSession: BiDi } } };

/** Mozilla's own build, through WebDriver BiDi. Its one virtual authenticator serves all its pages. */
async function launchFirefox({ executablePath, args = [] }: LaunchOptions) {
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath,
    args: ["--remote-allow-system-access", ...args],
    firefoxUserPrefs: {
      "security.webauth.webauthn_enable_softtoken": true,
      "security.webauth.webauthn_enable_usbtoken": false,
    },
  });
  // BiDi has no command for authenticators, so this makes the call that WebDriver's command makes.
  const bidi = (browser as unknown as Internals)._connection.toImpl(browser)._browserSession;
  const { contexts } = await bidi.send("browsingContext.getTree", { "moz:scope": "chrome" });
  const result = await bidi.send("script.evaluate", {
    expression: `Cc["@mozilla.org/webauthn/service;1"].getService(Ci.nsIWebAuthnService)
      .addVirtualAuthenticator("ctap2_1", "internal", true, true, true, true)`,
    target: { context: contexts?.[0]?.context },
    awaitPromise: false,
  });
  if (result.type !== "success") throw new Error(`Firefox made no authenticator: ${JSON.stringify(result)}`);
  return { browser, equip: async () => ({}) };
}

/** Each starts a browser. `equip` sees to it that a page has a virtual authenticator. */
export const launchers = { chromium: launchChromium, firefox: launchFirefox };
