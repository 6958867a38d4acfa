import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { bash, mcp } from "../support/model.ts";
import { install } from "../support/promptty.ts";
import { ROOT } from "../support/scratch.ts";
import { until } from "../support/wait.ts";

test("piped input converses, approves and runs commands", async () => {
  await using promptty = install();
  const first = promptty.script({ text: "Making it.", ...bash("touch made") }, bash("touch other"), {
    text: "It is made.",
  });
  const input = [first, "yes", "3", "!cost", promptty.script({ text: "Second answer." })].join("\n");
  const { stdout, code } = await promptty.run(["chat", promptty.work], { input });
  expect(stdout).toMatch(
    /Making it\..*touch made.*Allow for this thread.*Allowed by.*Denied by.*It is made\..*This thread: \$0\.02.*Second answer\./s,
  );
  expect([promptty.file("made"), promptty.file("other")]).toEqual(["", undefined]);
  expect(code).toBe(0);
});

test("questions come one at a time, and take numbers or words", async () => {
  await using promptty = install();
  const options = ["A", "B", "C"].map((label) => ({ label, description: label }));
  const questions = ["One?", "Many?", "Other?"].map((question) => ({
    question,
    header: "h",
    options,
    multiSelect: question === "Many?",
  }));
  const input = [promptty.script({ tool: "AskUserQuestion", input: { questions } }), "2", "1, 3", "none of these"].join(
    "\n",
  );
  await promptty.run(["chat"], { input });
  expect(promptty.model.toolResults()[0]).toMatch(/"One\?"="B".*"Many\?"="A, C".*"Other\?"="none of these"/);
});

test("input that ends at an approval runs nothing", async () => {
  await using promptty = install();
  const { stdout, code } = await promptty.run(["chat"], { input: promptty.script(bash("touch made")) });
  expect(stdout).toContain("touch made");
  expect(promptty.file("made")).toBeUndefined();
  expect(code).toBe(0);
});

test("with the shipped files and no credentials, start is a chat in a scratch workspace", async () => {
  await using promptty = install();
  cpSync(join(ROOT, "config.json"), join(promptty.env.PROMPTTY_HOME!, "config.json"));
  cpSync(join(ROOT, ".env.example"), join(promptty.env.PROMPTTY_HOME!, ".env"));
  const { stdout, stderr, code } = await promptty.run(["start"], {
    input: `${promptty.script(bash("echo hi > new.txt"), { text: "Hello, newcomer." })}\nyes\n!diff`,
  });
  expect(stderr).toMatch(/No Slack or Teams credentials.*promptty-scratch-/s);
  expect(stdout).toMatch(/Hello, newcomer\..*\+hi/s);
  expect(code).toBe(0);
});

test("what was still queued when a chat closed does not run in the next one, which may be elsewhere", async () => {
  await using promptty = install({ defaults: { allowedTools: ["Bash(mkdir:*)"] } });
  const input = [promptty.script(bash("touch made")), `later ${promptty.script(bash("mkdir late"))}`].join("\n");
  expect((await promptty.run(["chat"], { input })).stdout).toContain("Queued");
  const { stdout } = await promptty.run(["chat", promptty.disk.dir("elsewhere")], { input: "hello" });
  expect(stdout).toMatch(/Not run, as its chat was closed first: .?later/);
  expect(promptty.model.requests).toHaveLength(2);
});

test("a directory's memory and schedules stay out of a chat in another", async () => {
  await using promptty = install();
  const other = promptty.disk.dir("other");
  const schedule = (prompt: string) => mcp("schedule", { prompt, cron: "0 9 * * *" });
  const remember = mcp("remember", { fact: "This one deploys on Fridays." });
  await promptty.run(["chat"], { input: `${promptty.script(remember, schedule("the work job"))}\nyes` });
  await promptty.run(["chat", other], { input: `${promptty.script(schedule("the other job"))}\nyes` });
  expect(promptty.model.lastContext()).not.toContain("Fridays");

  using database = new Database(`${promptty.dataDir}/terminal/promptty.db`);
  database.run("PRAGMA busy_timeout = 5000; UPDATE schedules SET nextAt = id");
  const due = () => database.query("SELECT id FROM schedules WHERE nextAt = id").values().flat();
  const chat = promptty.spawn(["chat", other]);
  await until(() => promptty.model.lastPrompt().includes("the other job"));
  expect(due()).toEqual([1]);
  chat.kill();
  await chat.exited;

  promptty.spawn(["chat"]);
  await until(() => promptty.model.lastPrompt().includes("the work job"));
  expect(promptty.model.lastContext()).toContain("Fridays");
});

test("a huge code block is printed as it was written", async () => {
  await using promptty = install();
  const lines = Array.from({ length: 12_000 }, (_, line) => `Line ${line} of the answer.`);
  const text = ["```", ...lines, "```"].join("\n");
  const { stdout } = await promptty.run(["chat"], { input: promptty.script({ text, chunk: 997 }) });
  expect(stdout.includes(text)).toBe(true);
});
