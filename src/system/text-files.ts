/** Files that people also open and edit, with failures as sentences. */

import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../core/errors.ts";
import { errorCode } from "./files.ts";

/** A file's text without its BOM, or undefined if there is no such file. */
export function readText(path: string): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    if (error instanceof TypeError) throw new UserError(`${path} is not UTF-8 text: save it again as UTF-8.`);
    throw new UserError(`Cannot read ${path} (${messageOf(error)}): make it a file that this user may read.`);
  }
}

/** Nobody ever reads half a file. A symlink stays one, and without `mode` the file keeps its permissions. */
export function saveFile(path: string, content: string | Uint8Array, mode?: number): void {
  try {
    const exists = existsSync(path);
    const target = exists ? realpathSync(path) : path;
    const permissions = mode ?? (exists ? statSync(target).mode & 0o777 : 0o644);
    const draft = `${target}.${process.pid}.tmp`;
    // A folder made for a private file is private too.
    mkdirSync(dirname(target), { recursive: true, mode: permissions & 0o077 ? 0o777 : 0o700 });
    writeFileSync(draft, content, { mode: permissions, flush: true });
    chmodSync(draft, permissions);
    renameSync(draft, target);
  } catch (error) {
    throw new UserError(`Cannot write ${path} (${messageOf(error)}): check the folder's permissions and free space.`);
  }
}
