/** Such as "11 h 59 min". */
export function span(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "under a minute";
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.floor(minutes / (24 * 60))} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function ago(time: string): string {
  const ms = Date.now() - Date.parse(time);
  return ms < 60_000 ? "just now" : `${span(ms)} ago`;
}

export const until = (time: string) => span(Date.parse(time) - Date.now());

export const moment = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
