/** Claude Code keeps each session as projects/<its folder, mangled>/<id>.jsonl. */

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { expandPath, type Variables } from "../../config/paths.ts";
import { projectName } from "../../core/claude-files.ts";

/** A longer folder name is cut here and given a hash. */
const NAME_CHARS = 200;
/** The block that promptty adds to every message from chat. */
const FROM_CHAT = '"text":"<sender ';

export function hasTranscript(session: string, variables: Variables): boolean {
  return projectFolders(variables).some((folder) => existsSync(join(folder, `${session}.jsonl`)));
}

/** The id of the last session used in `directory`. Chat threads work there too, and may be somebody's private ones. */
export function newestTerminalSession(directory: string, variables: Variables): string | undefined {
  const name = projectName(directory).slice(0, NAME_CHARS);
  const newest = projectFolders(variables)
    .filter((folder) => basename(folder).slice(0, NAME_CHARS) === name)
    .flatMap(entriesOf)
    .filter((path) => /\/[\da-f-]{36}\.jsonl$/.test(path))
    .map((path) => ({ path, at: statSync(path).mtimeMs }))
    .sort((a, b) => b.at - a.at)
    .find(({ path }) => {
      const transcript = readFileSync(path);
      return transcript.includes(`"cwd":${JSON.stringify(directory)}`) && !transcript.includes(FROM_CHAT);
    });
  return newest && basename(newest.path, ".jsonl");
}

function projectFolders(variables: Variables): string[] {
  return entriesOf(join(expandPath(variables.CLAUDE_CONFIG_DIR ?? "~/.claude", process.cwd(), variables), "projects"));
}

function entriesOf(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}
