// A real nats-server on loopback, configured by `promptty nats-config`, and real worker processes that dial it.

import { describe } from "bun:test";
import { join } from "node:path";
import type { Model } from "./model.ts";
import { freePort } from "./port.ts";
import { BUN, childrenOf, install, isAlive, type Setup } from "./promptty.ts";
import { ROOT, scratch } from "./scratch.ts";
import { until } from "./wait.ts";

// Debian puts it in /usr/sbin, which is not on every user's PATH.
const NATS_SERVER = Bun.which("nats-server", { PATH: `${process.env.PATH}:/usr/sbin` });
const MISSING = "nats-server is not installed (`apt-get install nats-server`, or `brew install nats-server`)";

export type Nats = Awaited<ReturnType<typeof startNats>>;
export type WorkerMachine = ReturnType<typeof installWorker>;

/** Like `describe`. Without nats-server it skips and says so, except in CI, where the tests run and fail. */
export function describeWithNats(title: string, body: () => void) {
  const skip = !NATS_SERVER && !process.env.CI;
  if (skip) console.warn(`Skipping "${title}": ${MISSING}.`);
  describe.skipIf(skip)(title, body);
}

/** Declare it with `await using`, before whatever connects to it. `args` go to `promptty nats-config`. */
export async function startNats(names: string[], args: string[] = []) {
  if (!NATS_SERVER) throw new Error(MISSING);
  const disk = scratch();
  const address = `127.0.0.1:${freePort()}`;
  const url = `nats://${address}`;
  const printing = Bun.spawn(
    [...BUN, join(ROOT, "src/cli/index.ts"), "nats-config", ...names, "--listen", address, ...args],
    { env: { HOME: disk.path, PROMPTTY_HOME: disk.path }, stderr: "pipe" },
  );
  const [config, secrets] = await Promise.all([printing.stdout.text(), printing.stderr.text()]);
  if ((await printing.exited) !== 0) throw new Error(secrets);
  const configPath = disk.write("nats.conf", config);
  const [gatewaySeed, ...workerSeeds] = secrets.match(/(?<=NATS_NKEY_SEED=)\w+/g)!;
  let server: Bun.Subprocess<"ignore", "ignore", "pipe">;

  async function start() {
    let log = "";
    const child = Bun.spawn([NATS_SERVER!, "-c", configPath], {
      cwd: disk.path,
      env: {},
      stdio: ["ignore", "ignore", "pipe"],
    });
    server = child;
    void (async () => {
      for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) log += text;
    })();
    await until(() => log.includes("Server is ready") || child.exitCode !== null);
    if (child.exitCode !== null) throw new Error(`nats-server did not start:\n${log}`);
  }

  async function kill() {
    server.kill("SIGKILL");
    await server.exited;
  }

  await start();
  return {
    url,
    config,
    gatewayEnv: { NATS_URL: url, NATS_NKEY_SEED: gatewaySeed! },
    workerEnv: (name: string) => ({ NATS_URL: url, NATS_NKEY_SEED: workerSeeds[names.indexOf(name)]! }),
    kill,
    /** After `kill`: on the same port, with what it had stored. */
    start,
    async [Symbol.asyncDispose]() {
      await kill();
      disk.remove();
    },
  };
}

export interface WorkerSetup extends Pick<Setup, "preload"> {
  /** Share the gateway's, so that its scripts work here. */
  model: Model;
  /** Further arguments of `promptty worker`. */
  args?: string[];
  env?: Record<string, string>;
  /** Files of the directory that it serves. */
  files?: Record<string, string>;
}

/** Sets up a worker's machine, and starts nothing yet. Two with one name are a group. Declare it with `await using`. */
export function installWorker(nats: Nats, name: string, { model, args = [], env, files, preload }: WorkerSetup) {
  const machine = install({ model, files, preload, env: { ...nats.workerEnv(name), ...env } });
  const { disk, work, dataDir, file, run } = machine;
  let child: ReturnType<typeof machine.spawn> | undefined;
  let log = "";

  return {
    name,
    disk,
    work,
    dataDir,
    file,
    run,
    log: () => log,
    pid: () => child!.pid,
    /** The CLI processes that the worker has now. */
    processes: () => childrenOf(child!.pid).filter(isAlive),
    suspend: () => void process.kill(child!.pid, "SIGSTOP"),
    resume: () => void process.kill(child!.pid, "SIGCONT"),

    /** Resolves when it is connected, or has found NATS to be down. */
    async start() {
      const from = log.length;
      const started = machine.spawn(["worker", name, "--dir", work, ...args]);
      child = started;
      void (async () => {
        for await (const text of started.stderr.pipeThrough(new TextDecoderStream())) log += text;
      })();
      await until(() => log.includes("is serving", from) || started.exitCode !== null);
      if (started.exitCode !== null) throw new Error(`The worker did not start:\n${log}`);
    },

    async stop(signal: NodeJS.Signals = "SIGTERM") {
      child?.kill(signal);
      return await child?.exited;
    },

    async [Symbol.asyncDispose]() {
      child?.kill("SIGCONT");
      await machine[Symbol.asyncDispose]();
      if (process.env.SHOW_LOG) console.log(log);
      if (/"level":60/.test(log)) throw new Error(`The worker crashed:\n${log}`);
    },
  };
}

/** `installWorker`, started. */
export async function startWorker(nats: Nats, name: string, setup: WorkerSetup) {
  const worker = installWorker(nats, name, setup);
  await worker.start().catch(async (error) => {
    await worker[Symbol.asyncDispose]();
    throw error;
  });
  return worker;
}
