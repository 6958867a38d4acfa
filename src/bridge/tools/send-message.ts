import { addressOf, channelIdOf, platformOf } from "../../core/address.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import type { ToolInput, ToolResult } from "../../core/tools.ts";
import { unlessSlow } from "../../system/waiting.ts";
import type { Parts } from "../parts.ts";

const PATIENCE_MS = 10_000;
const RECENT_SESSIONS = 200;

/** The channels that Claude may post to. With CLAUDE_WORKING_DIR none is listed, so those in use count too. */
export function reachableChannels({ config, store, platforms }: Parts, current?: string): string[] {
  const used = store.sessions
    .recent(RECENT_SESSIONS)
    .flatMap((row) => (row.direct ? [] : addressOf(row.thread).channel));
  const served = [...config.channels(), ...used].filter((channel) => config.settingsFor(channel, false));
  return [...new Set([current ?? [], served].flat())].filter((channel) => platforms.has(channel));
}

export function resolveChannel(channels: string[], { platform, channel_id: id }: ToolInput<"send_message">): string {
  const channel = channels.find((key) => platformOf(key) === platform && (key === id || channelIdOf(key) === id));
  if (!channel)
    throw new UserError(`${id} is not a configured ${platform} channel. list_channels names those that are.`);
  return channel;
}

export async function sendMessage(
  { outbox, platforms, config, redactorFor }: Parts,
  id: string,
  channel: string,
  { message, thread_ts: thread }: ToolInput<"send_message">,
): Promise<ToolResult> {
  const key = `${id}:sent`;
  const markdown = redactorFor(config.settingsFor(channel, false)).text(message);
  outbox.show({ channel, thread }, key, { kind: "reply", markdown, steps: [] });
  const delivered = outbox.delivered(key).then(
    (messageId) => ({
      ok: true,
      text: `Posted in thread ${thread ?? platforms.of(channel).threadOf(channel, messageId).thread}.`,
    }),
    (error) => ({ ok: false, text: messageOf(error) }),
  );
  const queued = {
    ok: true,
    text: "Queued: it will be posted as soon as the chat service takes it. Do not send it again.",
  };
  return (await unlessSlow(PATIENCE_MS, delivered)) ?? queued;
}
