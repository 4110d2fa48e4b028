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

/** The local date of so many days ago, as a date field holds it. */
export function dayAgo(days: number): string {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() - days)).toISOString().slice(0, 10);
}

/** The local midnight that begins a date field's day, or one so many days later. A day need not have 24 hours. */
export function startOfDay(date?: string, later = 0): string | undefined {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + later);
  start.setHours(0);
  return start.toJSON() ?? undefined;
}
