import type { Message } from "../../core/inbound.ts";

export interface ParsedCommand {
  name: string;
  argument: string;
}

const COMMAND = /^!([a-z][a-z-]*)[.!]*(?:\s+(.*))?$/is;
/** Claude Code's own way to start afresh would change the session behind the bridge's back. */
const CLEAR = /^\/(clear|new|reset)$/;
const FAREWELL = /^(\\close|close|bye|goodbye|done)[.!]?$/i;

export function parseCommand(text: string): ParsedCommand | undefined {
  // People copy commands out of promptty's own code spans.
  const typed = text.trim().replace(/^`([^`]+)`$/, "$1");
  if (CLEAR.test(typed)) return { name: "new", argument: "" };
  const [, name, argument = ""] = COMMAND.exec(typed) ?? [];
  return name ? { name: name.toLowerCase(), argument } : undefined;
}

/** A bare "bye" closes the thread. */
export function parseFarewell({
  text,
  files,
  quotes,
}: Pick<Message, "text" | "files" | "quotes">): ParsedCommand | undefined {
  return FAREWELL.test(text.trim()) && files.length + quotes.length === 0 ? { name: "close", argument: "" } : undefined;
}
