/** A table of sentences. A code from the server may be any text, such as `constructor`. */
export function sentences(table: Record<string, string>): (code?: string) => string | undefined {
  const map = new Map(Object.entries(table));
  return (code = "") => map.get(code);
}

export const asSentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1).replace(/\.?$/, ".");
