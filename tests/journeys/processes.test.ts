import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { initRepository, sh } from "../support/git.ts";
import { bash } from "../support/model.ts";
import { slackOffice } from "../support/office.ts";
import { isAlive } from "../support/promptty.ts";
import { until } from "../support/wait.ts";

type Office = Awaited<ReturnType<typeof slackOffice>>;

/** Waits for a process besides those known, which is the spare, and for it to have read the project. */
async function spareOf(office: Office, known: number[]) {
  const pid = await until(() => office.processes().find((each) => !known.includes(each)));
  const cpuTicks = () => readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15).join();
  const samples: string[] = [];
  await until(() => samples.push(cpuTicks()) > 30 && samples.at(-30) === samples.at(-1));
  return pid;
}

const ownPid = async (office: Office, thread: Awaited<ReturnType<Office["open"]>>) => {
  await thread.answer();
  return Number(office.model.toolResults()[0]);
};

test("a new thread takes the spare, but never one that has read an older CLAUDE.md, skill or branch", async () => {
  await using office = await slackOffice({
    defaults: { spare: true, allowedTools: ["Bash"] },
    files: { "CLAUDE.md": "See @notes.md and @team\\ notes.md", "notes.md": "Rule: OLDRULE", "team notes.md": "None" },
  });
  initRepository(office.work);
  const seen = [await ownPid(office, await office.open(office.script(bash("echo $PPID"))))];
  const openAfter = async (change: () => unknown) => {
    const spare = await spareOf(office, seen);
    change();
    const pid = await ownPid(office, await office.open(office.script(bash("echo $PPID"))));
    seen.push(spare, pid);
    return pid === spare;
  };

  expect(await openAfter(() => {})).toBe(true);
  expect(office.model.lastContext()).toContain("OLDRULE");

  await openAfter(() => office.disk.write("work/notes.md", "Rule: NEWRULE"));
  expect(office.model.lastContext()).toContain("NEWRULE");

  await openAfter(() => office.disk.write("work/team notes.md", "Rule: TEAMRULE"));
  expect(office.model.lastContext()).toContain("TEAMRULE");

  await openAfter(() =>
    office.disk.write("work/.claude/skills/deploy/SKILL.md", "---\ndescription: NEWSKILL\n---\nGo."),
  );
  expect(JSON.stringify(office.model.requests.at(-1)!.body)).toContain("NEWSKILL");

  await openAfter(() => sh(office.work, "git switch -qc new-branch"));
  expect(JSON.stringify(office.model.requests.at(-1)!.body)).toContain("new-branch");
});

test("at the cap a turn waits visibly, the longest idle is evicted, and it resumes later", async () => {
  await using office = await slackOffice({ env: { MAX_PROCESSES: "2" } });
  const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
  const one = await office.open(office.script({ text: "The word is heron.", after: first.promise }));
  await until(() => office.model.requests.length === 1);
  const [onePid] = office.processes();
  const two = await office.open(office.script({ text: "two", after: second.promise }));
  await until(() => office.model.requests.length === 2);
  const three = await office.open("third");
  await three.sees("Waiting for a free Claude process: all 2 are busy");

  first.resolve();
  expect((await three.answer()).text).not.toContain("Waiting");
  await until(() => !isAlive(onePid!));
  second.resolve();
  await two.answer();

  await one.ask("what was the word?");
  expect(office.model.lastContext()).toContain("The word is heron.");
  await until(() => office.processes().length === 2);
});

test("the project's commands and instructions work, with systemPrompt appended and promptty's skill loaded", async () => {
  await using office = await slackOffice({
    defaults: { systemPrompt: "Always answer in haiku." },
    files: {
      "CLAUDE.md": "The project is called Kestrel.",
      ".claude/commands/greet.md": "Greet $ARGUMENTS warmly.",
      ".claude/agents/checker.md": "---\nname: checker\ndescription: Checks the ledger\n---\nCheck.",
    },
  });
  await (await office.open("/greet the whole team")).answer();
  const sent = JSON.stringify(office.model.requests.at(-1)!.body);
  for (const expected of [
    "Greet the whole team warmly.",
    "Kestrel",
    "haiku.",
    "Checks the ledger",
    "promptty:chat",
    "Claude Code",
  ]) {
    expect(sent).toContain(expected);
  }
});

test("built-in commands that change the host are refused, under any of their names", async () => {
  await using office = await slackOffice();
  const thread = await office.open("/config model=haiku");
  await thread.sees("`/config` is not available from chat");
  await thread.say("/settings model=haiku");
  await thread.sees("`/settings` is not available from chat");
  await thread.ask("/tmp is full, why?");
  expect(office.model.lastPrompt()).toContain("/tmp is full, why?");
  expect(await Bun.file(`${office.env.HOME}/.claude/settings.json`).exists()).toBe(false);
});

test("a stream that breaks and is repeated leaves only the repeated text", async () => {
  await using office = await slackOffice();
  const thread = await office.open(office.script({ brokenText: "A false start that ", text: "The real answer." }));
  expect((await thread.answer()).body).toBe("The real answer.");
  expect(thread.messages()).toHaveLength(1);
});

test("words that the CLI takes back leave the answer", async () => {
  await using office = await slackOffice();
  const thread = await office.open(office.script({ droppedText: "A garbled call.", text: "The real answer." }));
  expect((await thread.answer()).body).toBe("The real answer.");
  expect(office.model.requests).toHaveLength(2);
});

test("a background subagent shows its progress, asks after the answer, and reports back", async () => {
  await using office = await slackOffice();
  const prompt = office.script(bash("touch by-agent"), { text: "done" });
  const thread = await office.open(
    office.script({ tool: "Agent", input: { description: "Tidy up", prompt } }, { text: "Sent off." }),
  );
  await thread.answer();
  await thread.sees(/In the background: `Tidy up: .*touch by-agent/);
  await thread.click("Allow");
  await thread.answer(2);
  expect(office.file("by-agent")).toBe("");
});

test("an expired session starts afresh with the thread as context, and a running turn never expires", async () => {
  await using office = await slackOffice({ defaults: { sessionTTL: 1 } });
  const thread = await office.open(`first question ${office.script(bash("touch a"), { text: "First answer." })}`);
  const other = await office.open("hello");
  await other.answer();
  await until(() => office.processes().length === 1);
  await thread.click("Allow for this thread");
  await thread.answer();
  await until(() => office.processes().length === 0);

  await thread.say(`second question ${office.script(bash("touch a"))}`);
  await thread.sees("The earlier session expired");
  await thread.card("Allow");
  expect(office.model.requests.at(-1)!.body.messages.some((message: any) => message.role === "assistant")).toBe(false);
  expect(office.model.lastPrompt()).toMatch(/<quoted_material.*first question.*First answer\..*<\/quoted_material>/s);
});

test("a missing transcript starts a fresh session with the thread as context, and says so", async () => {
  await using office = await slackOffice();
  const thread = await office.open(office.script({ text: "The word is heron." }));
  await thread.answer();
  await office.stop();
  sh(office.env.HOME!, "rm -r .claude/projects");
  await office.start();
  await thread.ask("what was the word?");
  await thread.sees("transcript is missing");
  expect(office.model.lastPrompt()).toMatch(/<quoted_material.*The word is heron\./s);
  expect(thread.answers()).toHaveLength(2);
});

test("a CLI line of 17 MB is read whole", async () => {
  await using office = await slackOffice({ defaults: { permissionMode: "acceptEdits" } });
  const content = `${"x".repeat(99)}\n`.repeat(170_000);
  const input = { file_path: `${office.work}/big.txt`, content };
  await (await office.open(office.script({ tool: "Write", input }))).answer();
  expect(office.file("big.txt")?.length).toBe(content.length);
});

test("background work that is cut off is named", async () => {
  await using office = await slackOffice({ defaults: { allowedTools: ["Bash"] } });
  const thread = await office.open(
    office.script(bash("sleep 600", { run_in_background: true, description: "Long build" })),
  );
  await thread.answer();
  await thread.say("!model haiku");
  await thread.ask("hello again");
  await thread.sees("Background work has ended unfinished: `Long build`");
  await until(() => !thread.text().includes("In the background"));
});

test("a process whose only message was refused can be evicted", async () => {
  await using office = await slackOffice({ env: { MAX_PROCESSES: "1" } });
  await (await office.open("/config")).sees("not available");
  await (await office.open("hello")).answer();
});

test("a message that a project's hook blocks is answered with the hook's reason", async () => {
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command: "printf 'no %s' ticket >&2; exit 2" }] }] };
  await using office = await slackOffice({ files: { ".claude/settings.json": JSON.stringify({ hooks }) } });
  expect((await (await office.open("hello")).sees("no ticket")).text).not.toContain("<sender");
});

test("a pool that is full of idle threads still keeps a spare", async () => {
  await using office = await slackOffice({
    env: { MAX_PROCESSES: "4" },
    defaults: { spare: true, allowedTools: ["Bash"] },
  });
  const used: number[] = [];
  for (let thread = 0; thread < 5; thread++) {
    const spare = thread > 0 ? await spareOf(office, used) : undefined;
    used.push(await ownPid(office, await office.open(office.script(bash("echo $PPID")))));
    if (spare) expect(used.at(-1)).toBe(spare);
  }
  await spareOf(office, used);
  await until(() => office.processes().length === 4);
  expect(used.map(isAlive)).toEqual([false, false, true, true, true]);
});
