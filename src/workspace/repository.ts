import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { chunksOf } from "../core/data.ts";
import { LIMITS } from "../core/limits.ts";
import { unlessMissing } from "../system/files.ts";
import { git, gitBytes, gitRecords } from "./git.ts";
import type { Version, VersionStore } from "./version-store.ts";

export interface Status {
  /** Absent before the first commit. */
  head?: string;
  /** Files that may differ from `head`. */
  dirty: string[];
  /** Ignored files and folders, and nested repositories: git cannot say what is in them. */
  unseen: Set<string>;
}

/** The fields before the path, for each kind of record in porcelain v2. */
const STATUS_RECORD = /^(?:1(?: \S+){7}|u(?: \S+){9}|[?!]) (.*)$/s;
const TREE_RECORD = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s;
const INDEX_RECORD = /1[02]\d{4} (\w+) 0\t([^\0]*)\0(?:.*\n){4} {2}size: (\d+)\tflags: (\w+)/g;
/** The index flags assume-unchanged and skip-worktree. */
const UNCHECKED = 0x40008000;
const PATHS_PER_CALL = 200;

/** Read-only questions to the user's repository. Paths are relative to its root. */
export class Repository {
  private lastScan?: { stamp: string; paths: Promise<string[]> };

  private constructor(
    readonly root: string,
    private readonly index: string,
  ) {}

  static async around(directory: string): Promise<Repository> {
    const paths = await git(directory, ["rev-parse", "--show-toplevel", "--absolute-git-dir"]);
    const [root = "", gitDir = ""] = paths.split("\n");
    return new Repository(root, resolve(gitDir, "index"));
  }

  async status(): Promise<Status> {
    const records = await gitRecords(this.root, [
      ...["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"],
      ...["--untracked-files=all", "--ignored=matching", "--ignore-submodules=all"],
    ]);
    const status: Status = { dirty: [], unseen: new Set() };
    for (const record of records) {
      status.head ??= /^# branch\.oid (\w+)$/.exec(record)?.[1];
      const path = STATUS_RECORD.exec(record)?.[1];
      if (!path) continue;
      if (record.startsWith("!") || path.endsWith("/")) status.unseen.add(path.replace(/\/$/, ""));
      else status.dirty.push(path);
    }
    return status;
  }

  /** Files that pass for clean although their bytes may not be their blob's: inexact, filtered or never checked. */
  async inexact(): Promise<string[]> {
    const index = await unlessMissing(stat(this.index));
    const stamp = `${index?.ino}:${index?.mtimeMs}`;
    if (this.lastScan?.stamp !== stamp) this.lastScan = { stamp, paths: this.findInexact() };
    return this.lastScan.paths.catch((error: unknown) => {
      this.lastScan = undefined;
      throw error;
    });
  }

  async changedBetween(from: string | undefined, to: string | undefined): Promise<string[]> {
    if (from === to) return [];
    const commits = [from, to].filter((commit) => commit !== undefined);
    return gitRecords(this.root, [from && to ? "diff-tree" : "ls-tree", "-r", "-z", "--name-only", ...commits]);
  }

  /** Copies those of the files that a commit has into the store, where they outlast a rebase and a `git gc`. */
  async copyFrom(commit: string, paths: string[], store: VersionStore): Promise<Map<string, Version>> {
    const versions = new Map<string, Version>();
    for (const chunk of chunksOf(paths, PATHS_PER_CALL)) {
      const records = await gitRecords(this.root, ["ls-tree", "-r", "-l", "-z", commit, "--", ...chunk]);
      const blobs = records.flatMap((record) => {
        const [, mode = "", id = "", size, path] = TREE_RECORD.exec(record) ?? [];
        return path && chunk.includes(path) ? [{ path, mode, id, size: Number(size) }] : [];
      });
      for (const { path, mode, id } of blobs) versions.set(path, { id, mode });
      const small = blobs.filter(({ size }) => size <= LIMITS.fileBytes);
      if (small.length === 0) continue;
      const output = await gitBytes(this.root, ["cat-file", "--batch"], { input: lines(small) });
      let end = -1;
      const saving = small.map(async ({ path, mode, size }) => {
        const start = output.indexOf("\n", end + 1) + 1;
        end = start + size;
        versions.set(path, { id: await store.save(output.subarray(start, end)), mode });
      });
      await Promise.all(saving);
    }
    return versions;
  }

  /** The index knows each file's size on disk, and only a filter can change bytes without changing that. */
  private async findInexact(): Promise<string[]> {
    const [index, filtered] = await Promise.all([
      git(this.root, ["ls-files", "--stage", "--debug", "-z"]),
      git(this.root, ["ls-files", "-z", "--", ":(exclude,attr:!filter)"], { env: { GIT_LITERAL_PATHSPECS: "0" } }),
    ]);
    const entries = Array.from(index.matchAll(INDEX_RECORD), ([, id = "", path = "", size, flags = ""]) => ({
      id,
      path,
      size,
      unchecked: Number.parseInt(flags, 16) & UNCHECKED,
    }));
    const sizes = await git(this.root, ["cat-file", "--buffer", "--batch-check=%(objectsize)"], {
      input: lines(entries),
    });
    const blobSizes = sizes.split("\n");
    const differing = entries.filter(
      ({ size, unchecked }, at) => size !== "0" && (unchecked || size !== blobSizes[at]),
    );
    return [...differing.map(({ path }) => path), ...filtered.split("\0").slice(0, -1)];
  }
}

function lines(blobs: { id: string }[]): string {
  return blobs.map(({ id }) => `${id}\n`).join("");
}
