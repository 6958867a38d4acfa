import type { ChangeStat } from "./executor.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 10) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return seconds % 60 ? `${minutes}m ${seconds % 60}s` : `${minutes}m`;
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function changeLine({ files, added, removed }: ChangeStat): string {
  return `${plural(files, "file")} changed, +${added} −${removed}`;
}

export function oneLine(text: string, maxChars: number): string {
  const line = text
    .trimStart()
    .slice(0, maxChars * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > maxChars ? `${line.slice(0, maxChars - 1).toWellFormed()}…` : line;
}

/** A code span for a Notice. */
export function code(text: string, maxChars = 120): string {
  return `\`${oneLine(text, maxChars).replaceAll("`", "'")}\``;
}

/** One word of a command that a person or Claude will run. */
export function shellWord(word: string): string {
  return /^[\w./=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** In the host's zone unless told otherwise. */
export function moment(at: number | Date, timeZone?: string): string {
  return new Date(at).toLocaleString("en-GB", {
    timeZone,
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });
}

/** The host's calendar day, as YYYY-MM-DD. */
export function localDay(at = Date.now()): string {
  return new Date(at - new Date(at).getTimezoneOffset() * MINUTE).toISOString().slice(0, 10);
}
