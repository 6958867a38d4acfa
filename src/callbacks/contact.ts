import { join } from "node:path";
import { parseJson } from "../core/data.ts";
import { readText, saveFile } from "../system/text-files.ts";

/** How the host's own commands reach the bridge. Whoever can read it acts as the host. */
export interface Contact {
  url: string;
  token: string;
}

const FILE = "callback.json";

/** A damaged file counts as none: the next start writes it afresh. */
export function readContact(dataDir: string): Contact | undefined {
  const { url, token } = (parseJson(readText(join(dataDir, FILE)) ?? "") ?? {}) as Record<string, unknown>;
  return typeof url === "string" && typeof token === "string" && token ? { url, token } : undefined;
}

export function writeContact(dataDir: string, contact: Contact): void {
  saveFile(join(dataDir, FILE), `${JSON.stringify(contact)}\n`, 0o600);
}
