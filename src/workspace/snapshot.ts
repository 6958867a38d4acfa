import { UserError } from "../core/errors.ts";
import { foldersOf } from "../system/paths.ts";
import type { Repository } from "./repository.ts";
import type { Version, VersionStore } from "./version-store.ts";

/** How files were just before a tool ran. */
export interface Snapshot {
  /** The files that were read from disk. */
  readonly copies: Map<string, Version>;
  /** Further files that may have changed since. */
  suspects(): Promise<string[]>;
  /** How suspects without a copy were. Those it cannot know are left out. */
  recall(paths: string[]): Promise<Map<string, Version>>;
}

const MOST_DIRTY_FILES = 100_000;

export async function snapshotFiles(repository: Repository, store: VersionStore, paths: string[]): Promise<Snapshot> {
  return {
    copies: await store.capture(repository.root, paths),
    suspects: async () => [],
    recall: async () => new Map(),
  };
}

/** Copies only `followed` and what the current commit cannot give back, so a clean tree costs nothing on disk. */
export async function snapshotTree(repository: Repository, store: VersionStore, followed: string[]): Promise<Snapshot> {
  const [{ head, dirty, unseen }, inexact] = await Promise.all([repository.status(), repository.inexact()]);
  if (dirty.length > MOST_DIRTY_FILES) {
    throw new UserError(
      `${repository.root} has ${dirty.length} uncommitted files, too many to follow changes in. Commit or ignore them.`,
    );
  }
  return {
    copies: await store.capture(repository.root, [...followed, ...dirty, ...inexact]),
    async suspects() {
      const now = await repository.status();
      return [...now.dirty, ...(await repository.changedBetween(head, now.head))];
    },
    async recall(paths) {
      // A file that merely stopped being ignored is not new, and an undo must not delete it.
      const seen = paths.filter((path) => ![path, ...foldersOf(path)].some((part) => unseen.has(part)));
      const committed = head ? await repository.copyFrom(head, seen, store) : undefined;
      return new Map(seen.map((path) => [path, committed?.get(path) ?? null]));
    },
  };
}
