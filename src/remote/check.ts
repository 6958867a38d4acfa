import { version } from "../../package.json";
import type { Environment } from "../config/environment.ts";
import type { ExecutorStatus } from "../core/executor.ts";
import { Roster } from "./gateway/roster.ts";
import { gatewayDial, type NatsSettings } from "./nats/dial.ts";
import { Presence } from "./nats/presence.ts";
import { natsFor } from "./requirement.ts";

/** Who is online, as the gateway would see it. It reads no mail, so a running gateway notices nothing. Never throws. */
export async function checkWorkers(
  environment: Pick<Environment, "nats">,
  names: string[],
): Promise<ExecutorStatus["remote"]> {
  if (names.length === 0) return undefined;
  const looks = await Promise.all(
    names.map(async (name) => {
      try {
        return { connected: true, roster: new Roster(name, version, await look(natsFor(environment, name), name)) };
      } catch (error) {
        return { connected: false, roster: new Roster(name, version, undefined, error) };
      }
    }),
  );
  return { connected: looks.some(({ connected }) => connected), workers: looks.map(({ roster }) => roster.status()) };
}

async function look(settings: NatsSettings, name: string): Promise<Map<string, string>> {
  const nats = await gatewayDial(settings, name)();
  try {
    return (await Presence.open(nats, name)).now();
  } finally {
    await nats.close();
  }
}
