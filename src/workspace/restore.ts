import { chmod, lstat, mkdir, readdir, rename, rm, rmdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { UserError } from "../core/errors.ts";
import { mapFiles, unlessMissing } from "../system/files.ts";
import { foldersOf, within } from "../system/paths.ts";
import { type Change, layersOf, pathsOf } from "./journal.ts";
import { MODE, sameVersion, type Version, type VersionStore } from "./version-store.ts";

const NAMED_FILES = 20;

/** Puts every file back as it was, or none. `keep` is a folder that stays even if it ends up empty. */
export async function restore(changes: Change[], root: string, store: VersionStore, keep: string): Promise<void> {
  const current = await store.capture(root, pathsOf(changes));
  const now = (path: string): Version => current.get(path) ?? null;
  // Files that are already back are skipped, so an undo that was cut off can be repeated.
  const [first = [], interleaved = []] = layersOf(changes);
  const pending = first.filter(({ path, before }) => !sameVersion(now(path), before));
  const created = new Set(pathsOf(pending.filter(({ before }) => !before)));
  const inTheWay = await mapFiles(pending, async (change) => {
    const touched = !sameVersion(now(change.path), change.after);
    return touched || (change.before && !change.after && (await isBlocked(root, change.path, created))) ? [change] : [];
  });
  refuse(
    [...interleaved, ...inTheWay.flat()],
    "changed after Claude's edits, and that work would be lost. Ask Claude to revert its part instead",
  );
  refuse(
    pending.filter(({ before }) => !store.has(before)),
    "were too large to keep a copy of. Restore them from git or a backup, then try again",
  );
  const comingBack = new Set(changes.map(({ before }) => before?.id));
  refuse(
    pending.filter(({ after, movedIn }) => after && movedIn && !comingBack.has(movedIn)),
    "were moved here from an ignored or outside folder, and may be the only copy. Ask Claude to move them back instead",
  );

  await mapFiles([...created], (path) => rm(join(root, path)));
  await removeEmptyFolders(root, created, keep);
  await mapFiles(pending, async ({ path, before }) => {
    if (before) await put(join(root, path), before, now(path), await store.read(before.id));
  });
}

function refuse(changes: Change[], reason: string): void {
  const paths = pathsOf(changes);
  if (paths.length === 0) return;
  const more = paths.length > NAMED_FILES ? ` and ${paths.length - NAMED_FILES} more` : "";
  throw new UserError(`Nothing was undone. These files ${reason}: ${paths.slice(0, NAMED_FILES).join(", ")}${more}`);
}

/** Whether something that the undo does not remove stands where a deleted file, or one of its folders, has to go. */
async function isBlocked(root: string, path: string, removed: Set<string>): Promise<boolean> {
  for (const folder of foldersOf(path).reverse()) {
    const stats = await unlessMissing(lstat(join(root, folder)));
    if (!stats?.isDirectory()) return stats !== undefined && !removed.has(folder);
  }
  const inside = await unlessMissing(readdir(join(root, path), { recursive: true, withFileTypes: true }));
  return (inside ?? []).some(
    (entry) => !entry.isDirectory() && !removed.has(relative(root, join(entry.parentPath, entry.name))),
  );
}

async function removeEmptyFolders(root: string, removed: Set<string>, keep: string): Promise<void> {
  const innermostFirst = [...new Set([...removed].flatMap(foldersOf))].sort().reverse();
  for (const folder of innermostFirst.map((name) => join(root, name))) {
    if (within(folder, keep) === undefined && (await readdir(folder)).length === 0) await rmdir(folder);
  }
}

async function put(path: string, version: NonNullable<Version>, current: Version, content: Buffer): Promise<void> {
  const draft = join(dirname(path), `.promptty-${crypto.randomUUID()}`);
  await mkdir(dirname(path), { recursive: true });
  if (version.mode === MODE.link) {
    await symlink(content, draft);
  } else {
    // A commit knows only whether a file is executable.
    const permissions = version.permissions ?? (current?.mode === version.mode ? current.permissions : undefined);
    await writeFile(draft, content, { mode: permissions ?? (version.mode === MODE.executable ? 0o777 : 0o666) });
    if (permissions !== undefined) await chmod(draft, permissions);
  }
  // Only empty folders can be left here.
  if (!current) await rm(path, { recursive: true, force: true });
  await rename(draft, path);
}
