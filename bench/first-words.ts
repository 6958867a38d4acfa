import { Database } from "bun:sqlite";
import { readFileSync } from "node:fs";
import { readContact } from "../src/callbacks/contact.ts";
import { mcpConfigFor } from "../src/callbacks/mcp-config.ts";
import { startModel } from "../tests/support/model.ts";
import { until } from "../tests/support/wait.ts";
import { bareMachine } from "./bare.ts";
import { type Contender, median, printRace, printTable, race } from "./report.ts";
import { answerWith, type Surface, slackSurface, teamsSurface, terminalSurface, workerSurface } from "./surfaces.ts";

const ROUNDS = 41;
/** Long enough for a spare to have started. */
const SPARE_REST_MS = 800;

export async function firstWords() {
  using model = startModel({ record: false });
  await using bare = bareMachine(model);
  await using stack = new AsyncDisposableStack();
  const setup = { model, defaults: { spare: true } };
  const surfaces: Surface[] = [
    await slackSurface(setup),
    await workerSurface(setup),
    await teamsSurface(setup),
    terminalSurface(setup),
  ];
  for (const surface of surfaces) stack.use(surface);
  const through = (inNewThread: boolean) =>
    surfaces.map((surface): Contender => [surface.name, () => surface.firstWords(inNewThread)]);
  const prompt = answerWith(model, "Word.");

  const spawned = await race([["`claude -p`", () => bare.spawned(prompt)]], ROUNDS, 0);
  const spawnedMs = median([...spawned.values()][0]!);
  printRace("Starting the bare CLI for a message", spawned);

  const live = bare.live();
  const followUps = await race([["Bare live CLI", () => live.ask(prompt)], ...through(false)], ROUNDS, 350);
  printRace("A follow-up, message to first words", followUps, spawnedMs);

  let started = bare.live();
  const prestarted = async () => {
    await started.ready;
    const ms = await started.ask(prompt);
    await started.close();
    started = bare.live();
    return ms;
  };
  const fresh = await race([["Bare pre-started CLI", prestarted], ...through(true)], ROUNDS, SPARE_REST_MS);
  printRace("A new thread, message to first words", fresh, spawnedMs);
}

export async function evicted() {
  using model = startModel({ record: false });
  await using slack = await slackSurface({ model, env: { MAX_PROCESSES: "1" } });
  await using bare = bareMachine(model, { home: slack.env.HOME!, work: slack.work });
  const thread = await slack.open("hello");
  await thread.answer();

  // One long conversation, and a copy of it, as a session must not have two writers.
  const [original, copy] = [crypto.randomUUID(), crypto.randomUUID()];
  const long = bare.live(["--session-id", original]);
  for (let turn = 0; turn < 200; turn++)
    await long.ask(model.script({ text: "A line of an earlier answer. ".repeat(100), chunk: 500 }));
  await long.close();
  await bare.spawned("fork", ["--resume", original, "--fork-session", "--session-id", copy]);
  using database = new Database(`${slack.dataDir}/promptty.db`);
  database.run("UPDATE sessions SET state = json_set(state, '$.claudeSession', ?)", [copy]);

  const throughSlack = async () => {
    await (await slack.open("takes the only process")).answer();
    await Bun.sleep(700);
    const { word, seen } = slack.watch.expect();
    const from = performance.now();
    await thread.say(answerWith(model, word));
    return (await seen) - from;
  };
  const resumed = (args: string[]) => () => bare.spawned(answerWith(model, "Word."), [...args, "--resume", original]);
  // What the CLI itself spends on promptty's tools, skill and rules.
  const { url, token } = readContact(slack.dataDir)!;
  const given = readFileSync(`/proc/${slack.processes()[0]}/cmdline`, "utf8").split("\0");
  const mcp = `--mcp-config=${JSON.stringify({ mcpServers: { promptty: mcpConfigFor(url, token) } })}`;
  const equipment = [mcp, ...given.filter((argument) => /^--(plugin-dir|settings)=/.test(argument))];
  printRace(
    "An evicted thread with 200 turns",
    await race(
      [
        ["Bare `--resume`", resumed([])],
        ["Bare, with promptty's MCP server", resumed([mcp])],
        ["Bare, with its skill and deny rules too", resumed(equipment)],
        ["Slack", throughSlack],
      ],
      31,
      400,
    ),
  );
}

export async function slowChat() {
  using model = startModel();
  await using slack = await slackSurface({ model, defaults: { spare: true } });
  slack.slack.settings.latencyMs = 100;
  const rows: [string, number[]][] = [];
  for (const [name, inNewThread] of [
    ["Follow-up", false],
    ["New thread", true],
  ] as const) {
    const fromToken = async () => {
      const from = performance.now();
      const ms = await slack.firstWords(inNewThread);
      return from + ms - (await until(() => model.requests.at(-1))).at;
    };
    rows.push(...(await race([[name, fromToken]], 11, 1500)));
  }
  printTable(
    "With 100 ms per Slack call, which takes effect after 50: first token to first words",
    ["", "Median ms", "Most ms", "Calls in between"],
    rows.map(([name, times]) => [
      name,
      median(times),
      Math.max(...times),
      String(Math.round((Math.max(...times) + 50) / 100)),
    ]),
  );
}
