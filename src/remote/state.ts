import type { Database } from "bun:sqlite";
import { databasePath } from "../config/locations.ts";
import { openDatabase } from "../db/connection.ts";

/** A side's own database. Its name starts like the bridge's, which Claude may not read. */
export function openState(dataDir: string, side: "gateway" | "worker"): Database {
  return openDatabase(`${databasePath(dataDir)}.${side}`);
}
