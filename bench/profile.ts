// Where the time to first words goes.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startModel } from "../tests/support/model.ts";
import { scratch } from "../tests/support/scratch.ts";
import { bareMachine } from "./bare.ts";
import { type Contender, median, printTable, race } from "./report.ts";
import { answerWith, slackSurface, teamsSurface, workerSurface } from "./surfaces.ts";

/** Each leg ends at one of the places in probe.ts. */
const LEGS = [
  ["arrived", "The stand-in, the socket, and reading the request"],
  ["stored", "Checking and storing the message"],
  ["submitted", "Leaving the queue, and the prompt"],
  ["taken", "To the executor"],
  ["prompted", "Secrets, the process, and storing the start"],
  ["delta", "Claude Code and the model"],
  ["words", "Redaction, and back from the executor"],
  ["called", "The outbox and the formatter"],
  ["seen", "The socket and the stand-in"],
] as const;

type Pass = [place: string, at: number];

function legsOf(from: number, passes: Pass[]) {
  let last = from;
  return LEGS.map(([place]) => {
    const before = last;
    last = passes.find(([passed, at]) => passed === place && at >= before)![1];
    return last - before;
  });
}

export async function profile() {
  using model = startModel({ record: false });
  using notes = scratch();
  await using bare = bareMachine(model);
  await using stack = new AsyncDisposableStack();
  const setup = { model, preload: join(import.meta.dir, "probe.ts"), env: { PROMPTTY_PROBE: notes.path } };
  const surfaces = [await slackSurface(setup), await teamsSurface(setup), await workerSurface(setup)];
  const passes: Pass[] = [];
  const starts = surfaces.map((): number[] => []);
  const contenders = surfaces.map((surface, index): Contender => {
    stack.use(surface);
    const measure = async () => {
      const from = performance.timeOrigin + performance.now();
      const ms = await surface.firstWords(false);
      starts[index]!.push(from);
      passes.push(["seen", from + ms]);
      return ms;
    };
    return [surface.name, measure];
  });
  const live = bare.live();
  const times = await race([["Bare", () => live.ask(answerWith(model, "Word."))], ...contenders], 31, 350);
  await stack.disposeAsync();

  for (const name of readdirSync(notes.path)) passes.push(...JSON.parse(readFileSync(join(notes.path, name), "utf8")));
  passes.sort((a, b) => a[1] - b[1]);
  const legs = starts.map((froms) => froms.slice(1).map((from) => legsOf(from, passes)));
  printTable(
    `A follow-up, leg by leg, in median ms. The bare live CLI took ${median(times.get("Bare")!).toFixed(1)}`,
    ["", ...surfaces.map(({ name }) => name)],
    LEGS.map(([, title], leg) => [title, ...legs.map((rounds) => median(rounds.map((round) => round[leg]!)))]),
  );
}
