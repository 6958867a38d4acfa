import { readFile, realpath, stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { messageOf, UserError } from "../core/errors.ts";
import type { FileData } from "../core/executor.ts";
import { LIMITS, megabytes } from "../core/limits.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { isSecretsFile } from "../secrets/sources.ts";
import { isText, unlessMissing } from "../system/files.ts";
import { resolveLinks, within } from "../system/paths.ts";
import { isGitInternal } from "./git.ts";

const SLICE_CHARS = 256 * 1024;

/** A file from the working directory, fit to be sent to chat. */
export async function readOutgoing(directory: string, path: string, redactor: Redactor): Promise<FileData> {
  const bytes = await readAllowed(directory, path).catch((error: unknown) => {
    if (error instanceof UserError) throw error;
    throw new UserError(`${path} cannot be read (${messageOf(error)}). Check its name and permissions.`);
  });
  return { name: basename(path), base64: (await withoutSecrets(bytes, path, redactor)).toString("base64") };
}

async function readAllowed(directory: string, path: string): Promise<Buffer> {
  const real = resolveLinks(resolve(directory, path));
  const inner = within(await realpath(directory), real);
  if (inner === undefined) {
    throw new UserError(`${path} is outside the working directory. Only files inside ${directory} can be sent.`);
  }
  if (isSecretsFile(inner) || isSecretsFile(basename(path)) || isGitInternal(inner)) {
    throw new UserError(`${path} may hold secrets, so it is never sent to chat. Open it on the host instead.`);
  }
  const stats = await unlessMissing(stat(real));
  if (!stats) throw new UserError(`There is no file ${path} in ${directory}. Check the path.`);
  if (!stats.isFile()) throw new UserError(`${path} is not a regular file. Send one file at a time.`);
  if (stats.size > LIMITS.fileBytes) {
    const sizes = `${megabytes(stats.size)}, over the limit of ${megabytes(LIMITS.fileBytes)}`;
    throw new UserError(`${path} is ${sizes}. Send a part of it.`);
  }
  return readFile(real);
}

async function withoutSecrets(bytes: Buffer, path: string, redactor: Redactor): Promise<Buffer> {
  if (isText(bytes)) return Buffer.from(await redact(bytes.toString(), redactor));
  // Redacting would corrupt any other file. Without its zero bytes, UTF-16 text reads as plain text too.
  const text = bytes.toString("latin1").replaceAll("\0", "");
  if ((await redact(text, redactor)) === text) return bytes;
  throw new UserError(`${path} holds a secret that cannot be blanked in this kind of file. Send it as UTF-8 text.`);
}

/** In slices, so that a large file does not stall other threads. */
async function redact(text: string, redactor: Redactor): Promise<string> {
  const stream = redactor.stream();
  let shown = "";
  for (let at = 0; at < text.length; at += SLICE_CHARS) {
    shown += stream.push(text.slice(at, at + SLICE_CHARS));
    await setImmediate();
  }
  return shown + stream.flush();
}
