/** What Claude Code reads from a project, and where it keeps what it knows of one. */
export const INSTRUCTION_FILES = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md"];
export const MOST_IMPORT_HOPS = 5;

/** The `@path` imports in an instruction file, as written and without the punctuation that may end a sentence. */
export function importsOf(instructions: string): string[] {
  const written = Array.from(instructions.matchAll(/(?:^|\s)@((?:\\ |[^\s#])+)/g), ([, path = ""]) => path);
  const paths = written.map((path) => path.replaceAll("\\ ", " "));
  return [...new Set(paths.flatMap((path) => [path, path.replace(/[.,;:)]+$/, "")]))];
}

/** The name of a directory's folder under `projects/`. */
export function projectName(directory: string): string {
  return directory.replace(/[^a-zA-Z0-9]/g, "-");
}
