import { Database } from "bun:sqlite";
import { writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { UserError } from "../core/errors.ts";

/** Opens a database that only this user can read, and brings it up to date. */
export function openDatabase(path: string, migrations: string[]): Database {
  // SQLite gives its other files the mode of this one.
  writeFileSync(path, "", { flag: "a", mode: 0o600 });
  const database = new Database(path);
  database.run("PRAGMA busy_timeout = 5000");
  refuseNewer(database, migrations);
  database.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16777216");
  migrate(database, migrations);
  return database;
}

/** A commit survives a crash at once, and a power cut only after this. It does not block the event loop. */
export async function syncToDisk(database: Database): Promise<void> {
  await using wal = await open(`${database.filename}-wal`, "r+");
  await wal.datasync();
}

function versionOf(database: Database): number {
  return (database.query("PRAGMA user_version").get() as { user_version: number }).user_version;
}

function refuseNewer(database: Database, migrations: string[]): void {
  if (versionOf(database) > migrations.length) {
    throw new UserError(
      `${database.filename} was written by a newer promptty: upgrade promptty, or set DATA_DIR to another folder.`,
    );
  }
}

export function migrate(database: Database, migrations: string[]): void {
  const step = database.transaction(() => {
    // Read again under the lock, as a command may open the database while the bridge starts.
    const version = versionOf(database);
    const migration = migrations[version];
    if (migration) database.run(`${migration}; PRAGMA user_version = ${version + 1}`);
  });
  while (versionOf(database) < migrations.length) step.immediate();
}
