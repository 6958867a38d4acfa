import { expect, test } from "bun:test";
import { until } from "../support/wait.ts";
import { harness, skip } from "./harness.ts";

const setUp = harness();
const MINUTE = 60_000;

/** A bridge that has run before, and is not running now. */
async function away(options = {}) {
  const world = await setUp(options);
  await (await world.bot()).stop();
  await until(() => world.slack.connections().open === 0);
  skip(MINUTE);
  /** Conversations are caught up on in order, so this DM comes last. */
  const comeBack = async () => {
    const last = world.slack.say("last", { channel: "D9", deliver: false });
    const bot = await world.bot();
    await world.received(last);
    return bot;
  };
  return { ...world, comeBack };
}

test("the very first start replays nothing", async () => {
  const { slack, bot, texts, received } = await setUp();
  slack.say("old");
  await bot();
  await until(() => slack.callsTo("conversations.history").length === 3);
  await received(slack.say("new"));
  expect(texts()).toEqual(["new"]);
});

test("mentions, DMs and replies are fetched page by page, in order, from served channels only", async () => {
  const { slack, comeBack, texts } = await away({ pageSize: 2 });
  const thread = slack.say("a");
  for (const text of ["a1", "a2", "a3"]) slack.say(text, { thread, broadcast: text === "a2" });
  for (const text of ["b", "c", "d"]) slack.say(text);
  slack.say("unserved", { channel: "C2" });
  slack.say("private", { channel: "G1" });
  slack.say("direct", { channel: "D1" });
  await comeBack();
  expect(texts()).toEqual(["a", "a1", "a2", "a3", "b", "c", "d", "private", "direct", "last"]);
});

test("replies under old roots are found in live threads and in the channel's recent ones", async () => {
  const { slack, host, bot, texts, received } = await setUp();
  const ancient = slack.say("ancient");
  for (let n = 0; n < 150; n++) slack.say("filler");
  const recent = slack.say("recent");
  await (await bot()).stop();
  await until(() => slack.connections().open === 0);
  skip(MINUTE);
  host.liveThreads = () => [ancient, "1.000000"].map((thread) => ({ channel: slack.key(), thread }));
  slack.say("follow-up", { thread: ancient });
  const called = slack.say("called in", { thread: recent, mention: true });
  await bot();
  await received(called);
  expect(texts()).toEqual(["follow-up", "called in"]);
});

test("what was delivered is not delivered again after a restart", async () => {
  const { slack, comeBack, texts, received } = await away();
  const bot = await comeBack();
  await received(slack.say("aside", { thread: slack.say("root") }));
  await bot.stop();
  await comeBack();
  expect(texts()).toEqual(["last", "root", "aside", "last"]);
});

test("a live reply does not overtake missed ones, nor wait for the whole catch-up", async () => {
  const { slack, bot, texts, received } = await away();
  const thread = slack.say("one");
  slack.say("two", { thread });
  slack.fault("users.conversations", { kind: "hold", until: new Promise(() => {}) });
  await bot();
  await received(slack.say("three", { thread }));
  expect(texts()).toEqual(["one", "two", "three"]);
});

test("a live event does not move the cursor past what an unfinished catch-up has yet to fetch", async () => {
  const { slack, bot, comeBack, texts, received } = await away();
  slack.say("missed");
  skip(10 * MINUTE);
  slack.fault("users.conversations", { kind: "429", seconds: 60 });
  const interrupted = await bot();
  await received(slack.say("live"));
  await until(() => slack.callsTo("users.conversations").some(({ error }) => error));
  await interrupted.stop();
  await comeBack();
  expect(texts()).toEqual(["live", "missed", "last"]);
});

test.each(["not_in_channel", "restricted_action", "channel_is_limited_access"])(
  "failed calls are repeated, and a channel that answers %s holds up no other",
  async (error) => {
    const { slack, comeBack, texts } = await away();
    slack.say("unreachable");
    slack.say("private", { channel: "G1" });
    slack.fault("conversations.history", { kind: "error", error }, { kind: "500" });
    await comeBack();
    expect(texts()).toEqual(["private", "last"]);
  },
);

test("a missing scope is reported, and what it hid is fetched once it is granted", async () => {
  const { slack, bot, comeBack, texts, received } = await away();
  const { botScopes } = slack.settings;
  slack.settings.botScopes = botScopes.filter((scope) => !scope.endsWith(":history"));
  slack.say("missed");
  skip(10 * MINUTE);
  const blind = await bot();
  await until(() => blind.health().problem?.includes("channels:history"));
  await received(slack.say("live"));
  await blind.stop();
  slack.settings.botScopes = botScopes;
  await comeBack();
  expect(texts()).toEqual(["live", "missed", "last"]);
});

test("nothing is replayed that the bridge may have forgotten", async () => {
  const { slack, comeBack, texts } = await away();
  slack.say("stale");
  skip(30 * 1440 * MINUTE);
  await comeBack();
  expect(texts()).toEqual(["last"]);
});
