/** What the bridge and a worker both set up on the machine that they run on. */
import { join } from "node:path";
import type { Logger } from "pino";
import type { CallbackServer } from "../callbacks/server.ts";
import type { Environment } from "../config/environment.ts";
import { databasePath, locate, terminalDataDir } from "../config/locations.ts";
import { LocalExecutor } from "../llm/local-executor.ts";
import { Redactor } from "../secrets/redactor.ts";
import { secretValues } from "../secrets/sources.ts";
import { createLog } from "./log.ts";

export interface Host {
  environment: Environment;
  /** promptty's own credentials, and the secrets in its environment. */
  secrets: string[];
  redactor: Redactor;
  log: Logger;
}

export function createHost(environment: Environment): Host {
  const secrets = [...environment.credentials, ...secretValues(environment.variables)];
  const redactor = new Redactor(secrets);
  const log = createLog({ level: environment.logLevel, redact: (text) => redactor.text(text) });
  return { environment, secrets, redactor, log };
}

export function createLocalExecutor({ environment, secrets, log }: Host, callbacks: CallbackServer): LocalExecutor {
  const { dataDir, envPath, configPath, childEnv: env, maxProcesses } = environment;
  // The bridge and a terminal chat each keep out of the other's files too.
  const shared = locate(environment.variables).dataDir;
  const stores = [...new Set([dataDir, shared, terminalDataDir(shared)])];
  const privateIn = (folder: string): string[] => [
    `${databasePath(folder)}*`,
    join(folder, "callback.json"),
    join(folder, "run/**"),
  ];
  const privatePaths = [envPath, configPath, ...stores.flatMap(privateIn)];
  return new LocalExecutor({ dataDir, env, privatePaths, callbacks, maxProcesses, secrets, log });
}
