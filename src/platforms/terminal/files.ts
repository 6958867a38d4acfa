import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { ChatError, messageOf } from "../../core/errors.ts";
import type { OutgoingFile } from "../../core/platform.ts";
import { isText } from "../../system/files.ts";

/** A text file's content, or where any other file was saved. */
export async function presentFile({ name, bytes }: OutgoingFile): Promise<string> {
  if (isText(bytes)) return new TextDecoder().decode(bytes).replaceAll("\r\n", "\n").trimEnd();
  try {
    const path = join(await mkdtemp(join(tmpdir(), "promptty-")), basename(name));
    await writeFile(path, bytes);
    return `Saved as ${path}`;
  } catch (error) {
    throw new ChatError("refused", `Cannot save ${name}: ${messageOf(error)}`);
  }
}
