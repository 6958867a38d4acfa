import { lstat, mkdir, readdir, readFile, readlink, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { deflate, inflate } from "node:zlib";
import { LIMITS } from "../core/limits.ts";
import { errorCode, mapFiles, unlessMissing, writeAtomically } from "../system/files.ts";

export const MODE = { file: "100644", executable: "100755", link: "120000" } as const;

/** A file at one moment; null if there was none. */
export type Version = {
  /** The blob id of its exact bytes. A file too large to read has a fingerprint instead. */
  id: string;
  mode: string;
  permissions?: number;
} | null;

export function sameVersion(a: Version, b: Version): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

/** How much one capture may copy. The rest is still told apart, but cannot be shown or restored. */
const CAPTURE_BYTES = 128 * 1024 * 1024;
/** A file this fresh could change again without its timestamps showing it. */
const CLOCK_GRAIN_MS = 2000;

/** Whether a file was neither made nor written since `time`. Moving it changes neither. */
export async function predates(path: string, time: number): Promise<boolean> {
  const stats = await unlessMissing(lstat(path));
  return stats !== undefined && Math.max(stats.birthtimeMs, stats.mtimeMs) < time - CLOCK_GRAIN_MS;
}

/** Files' exact bytes, kept as the loose objects of a private bare repository: saving one takes no git process. */
export class VersionStore {
  private readonly ids: Set<string>;
  private readonly known = new Map<string, { fingerprint: string; id: string }>();

  private constructor(
    readonly path: string,
    ids: string[],
  ) {
    this.ids = new Set(ids);
  }

  static async open(path: string): Promise<VersionStore> {
    for (const folder of ["objects", "refs"]) await mkdir(join(path, folder), { recursive: true, mode: 0o700 });
    await writeFile(join(path, "HEAD"), "ref: refs/heads/main\n");
    return new VersionStore(path, await listObjects(path));
  }

  has(version: Version): boolean {
    return !version || this.ids.has(version.id);
  }

  async read(id: string): Promise<Buffer> {
    const object = await promisify(inflate)(await readFile(this.pathOf(id)));
    return object.subarray(object.indexOf(0) + 1);
  }

  async save(content: Buffer, keep = true): Promise<string> {
    const object = Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]);
    const id = Buffer.from(await crypto.subtle.digest("SHA-1", object)).toString("hex");
    if (keep && !this.ids.has(id)) {
      await mkdir(dirname(this.pathOf(id)), { recursive: true });
      await writeAtomically(this.pathOf(id), await promisify(deflate)(object, { level: 1 }));
      this.ids.add(id);
    }
    return id;
  }

  /** Saves the files as they are now. A folder, and whatever lies behind a symlinked one, counts as no file. */
  async capture(root: string, paths: Iterable<string>): Promise<Map<string, Version>> {
    const budget = { bytes: CAPTURE_BYTES };
    const folders = new Map<string, Promise<string | undefined>>();
    const captured = await mapFiles([...new Set(paths)], async (path): Promise<[string, Version]> => {
      const folder = dirname(join(root, path));
      if (!folders.has(folder)) folders.set(folder, unlessMissing(realpath(folder)));
      if ((await folders.get(folder)) !== folder) return [path, null];
      return [path, (await unlessMissing(this.captureFile(join(root, path), budget))) ?? null];
    });
    return new Map(captured);
  }

  async keepOnly(ids: Set<string>): Promise<void> {
    const unused = (await listObjects(this.path)).filter((id) => !ids.has(id));
    for (const id of unused) this.ids.delete(id);
    await mapFiles(unused, (id) => rm(this.pathOf(id), { force: true }));
  }

  private async captureFile(path: string, budget: { bytes: number }): Promise<Version> {
    const stats = await lstat(path);
    if (stats.isSymbolicLink()) return { id: await this.save(await readlink(path, "buffer")), mode: MODE.link };
    if (!stats.isFile()) return null;
    const kind = { mode: stats.mode & 0o100 ? MODE.executable : MODE.file, permissions: stats.mode & 0o7777 };
    const fingerprint = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join(":");
    if (stats.size > LIMITS.fileBytes) return { id: fingerprint, ...kind };

    const keep = stats.size <= budget.bytes;
    const known = this.known.get(path);
    if (keep) budget.bytes -= stats.size;
    if (known?.fingerprint === fingerprint && (this.ids.has(known.id) || !keep)) return { id: known.id, ...kind };
    try {
      const id = await this.save(await readFile(path), keep);
      if (Date.now() - stats.ctimeMs > CLOCK_GRAIN_MS) this.known.set(path, { fingerprint, id });
      return { id, ...kind };
    } catch (error) {
      if (errorCode(error) === "EACCES") return { id: fingerprint, ...kind };
      throw error;
    }
  }

  private pathOf(id: string): string {
    return join(this.path, "objects", id.slice(0, 2), id.slice(2));
  }
}

async function listObjects(store: string): Promise<string[]> {
  const entries = await readdir(join(store, "objects"), { recursive: true });
  return entries.filter((entry) => entry.includes("/")).map((entry) => entry.replace("/", ""));
}
