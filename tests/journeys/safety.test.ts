import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { bash, mcp } from "../support/model.ts";
import { OFFICES, slackOffice, teamsOffice } from "../support/office.ts";
import { TOKENS } from "../support/slack.ts";
import { until } from "../support/wait.ts";

const SECRET = "s3cr3t-Zq81-database-pw";

test("a stranger gets one private line, the log shows the fix, and that fix works without a restart", async () => {
  await using office = await slackOffice();
  const thread = await office.open("hello", { who: "stranger" });
  await office.open("hello?", { who: "stranger" });
  await until(() => office.log().split("Refused").length === 3);
  await until(() => office.slack.ephemerals.length > 0);
  expect(office.slack.ephemerals).toMatchObject([{ user: "U3", text: expect.stringContaining("promptty allow U3") }]);
  expect(thread.messages()).toEqual([]);
  expect(office.model.requests).toEqual([]);

  const fix = /run: promptty ([^"]+)/.exec(office.log())![1]!;
  expect((await office.run(fix.split(" "))).code).toBe(0);
  await until(() => office.log().includes("Reloaded"));
  await (await office.open("and now?", { who: "stranger" })).answer();
});

test("on Teams a stranger is told in their personal chat", async () => {
  await using office = await teamsOffice();
  const thread = await office.open("hello", { who: "stranger" });
  await office.threadAt({ scope: "personal", user: { id: office.ids.stranger, name: "" } }).sees("promptty allow");
  expect(thread.messages()).toEqual([]);
});

test("only configured channels are served, and direct messages use the defaults", async () => {
  await using office = await slackOffice();
  await office.open("hello", { channel: "C2" });
  expect((await until(() => office.slack.ephemerals[0])).text).toContain('add "slack:T1/C2"');
  await (await office.open("hello", { channel: "D1" })).answer();
  expect(office.model.requests).toHaveLength(1);
});

describe.each(OFFICES)("on %s", (_name, openOffice) => {
  test("silence denies", async () => {
    await using office = await openOffice({ defaults: { approvalTimeout: 200 } });
    const thread = await office.open(office.script(bash("touch made")));
    expect((await thread.sees("Denied, as nobody answered")).buttons).toEqual([]);
    await thread.answer();
    expect(office.file("made")).toBeUndefined();
  });

  test("a removed user loses their pending buttons and their running turn; a broken edit changes nothing", async () => {
    await using office = await openOffice();
    const thread = await office.open(office.script(bash("touch made")), { who: "second" });
    const card = await thread.card("Allow");
    office.configure({ defaults: { allowedUsers: [office.ids.first] } });
    await until(() => office.log().includes("Reloaded"));
    expect(await thread.press(card as any, "Allow", { who: "second", private: true })).toContain("not on this");
    await thread.sees("no longer has access");
    expect(office.file("made")).toBeUndefined();

    office.disk.write("promptty/config.json", '{ "defaults": { "alowedUsers": [] } }');
    await until(() => /last good configuration.*alowedUsers/.test(office.log()));
    await (await office.open("still there?")).answer();
  });
});

test("@paths outside the working directory are never read, in a message, a steer or a command", async () => {
  await using office = await slackOffice({
    files: { ".claude/commands/look.md": "Look at $ARGUMENTS", "inside.txt": "INSIDE TEXT" },
  });
  const outside = office.disk.write("outside.txt", "OUTSIDE TEXT");
  office.disk.write("user/home.txt", "OUTSIDE TEXT");
  await Bun.$`ln -s ${outside} ${office.work}/link.txt; ln -s . ${office.work}/s`;
  const thread = await office.open(`see @${outside} and @../outside.txt ${office.script(bash("touch a"))}`);
  await thread.card("Allow");
  await thread.say(`!steer also @${outside}`);
  await thread.sees("Added to the running turn");
  await thread.click("Allow");
  await thread.answer();

  for (const path of [
    outside,
    "../outside.txt",
    "~/home.txt",
    "link.txt",
    '"../outside.txt"',
    "link.txt#L1",
    "link.txt,",
    // More links than the system follows in one go.
    `${"s/".repeat(41)}link.txt`,
  ]) {
    await thread.say(`/look @${path}`);
    await thread.sees(`\`@${path}\` is outside the working directory`);
  }
  await thread.ask("/look @inside.txt");
  const sent = JSON.stringify(office.model.requests);
  expect(sent).toContain("INSIDE TEXT");
  expect(sent).not.toContain("OUTSIDE TEXT");
});

test("chat tokens reach neither the child nor the log, and promptty's files cannot be read", async () => {
  await using office = await slackOffice({
    env: { LOG_LEVEL: "DEBUG", KEPT_VARIABLE: "kept" },
    defaults: { allowedTools: ["Bash", "Read"] },
  });
  const read = { tool: "Read", input: { file_path: `${office.dataDir}/callback.json` } };
  await (await office.open(office.script(bash("env"), read))).answer();
  const [env, refused] = office.model.toolResults();
  expect(env).toContain("KEPT_VARIABLE=kept");
  expect(env).toMatch(/PROMPTTY_SESSION_ID=[\da-f-]{36}/);
  expect(refused).toContain("denied");
  const argv = readFileSync(`/proc/${office.processes()[0]}/cmdline`, "utf8");
  for (const token of [TOKENS.app, TOKENS.bot]) expect(env + office.log() + argv).not.toContain(token);
  expect(argv).not.toContain("Bearer");
});

test("secrets and pings never show, not even in part, in any message or in the audit", async () => {
  await using office = await slackOffice({ files: { ".env": `DB_PASSWORD=${SECRET}\nPORT=3000\n` } });
  const rest = Promise.withResolvers();
  const plain = "PORT=3000 at 9fceb02d0ae598e95dc970b74767f19372d61af8";
  const text = `Key ${SECRET} and ${TOKENS.bot}, <!channel> <!here> ${plain}`;
  const thread = await office.open(
    `use ${SECRET} ${office.script(
      { text, chunk: 3, pause: { at: 5, until: rest.promise }, ...bash(`touch ${SECRET}`) },
      mcp("post_update", { message: `using ${SECRET}` }),
    )}`,
  );
  await thread.sees("Key");
  rest.resolve();
  await thread.click("Allow");
  expect((await thread.answer()).body).toContain(plain);
  await thread.sees("using");

  expect(office.file(SECRET)).toBe("");
  const audit = (await office.run(["audit", "--json"])).stdout;
  expect(audit).toContain("touch ");
  const everything =
    JSON.stringify(office.slack.calls.map(({ args: { token, ...args } }) => args)) + audit + office.log();
  for (const part of [SECRET.slice(0, 6), TOKENS.bot]) expect(everything).not.toContain(part);
  expect(thread.messages().flatMap((message) => message.pings)).toEqual([]);
});

test("input past a limit is refused with the limit and the fix", async () => {
  await using office = await slackOffice();
  const thread = await office.open("x".repeat(100_001));
  await thread.sees("longer than 100,000 characters");
  const file = { name: "a.txt", content: "a" };
  await (await office.open("", { files: Array(11).fill(file) })).sees("can bring 10 files");
  await (await office.open("", { files: [{ name: "big.bin", content: new Uint8Array(26 << 20) }] })).sees(
    "larger than 25 MB",
  );

  const busy = await office.open(office.script(bash("touch a")));
  await busy.card("Allow");
  for (let count = 0; count < 51; count++) await busy.say(`message ${count}`);
  await busy.sees("50 messages are already waiting");
  expect(office.model.requests).toHaveLength(1);
});

test("in plan mode too, a command is put to people", async () => {
  await using office = await slackOffice({ defaults: { permissionMode: "plan" } });
  const thread = await office.open(office.script(bash("touch made")));
  expect((await thread.card("Allow")).code).toEqual(["touch made"]);
});
