import type { Facts } from "../../src/index.ts";

/** The locale for a browser's language, such as de_DE.UTF-8 for "de". A host that lacks it uses its own (TRM-3). */
function locale(language: string): string | undefined {
  // Some systems report a tag that Intl refuses, such as en-US@posix.
  const tag = /^[a-z]{2,3}\b(-[A-Z][a-z]{3}\b)?(-[A-Z]{2}\b)?/.exec(language)?.[0];
  const full = tag ? new Intl.Locale(tag).maximize() : undefined;
  return full?.region && `${full.language}_${full.region}.UTF-8`;
}

export const facts = (): Facts => ({
  TERM: "xterm-256color",
  COLORTERM: "truecolor",
  LANG: locale(navigator.language),
});
