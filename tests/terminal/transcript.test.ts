import { expect, test } from "bun:test";
import { notice, type Reply, type Step } from "../../src/core/view.ts";
import { card, liveReply } from "../contracts/platform-host.ts";
import { pipedTerminal } from "./harness.ts";

test("a step is not shown as running below the choices that it waits for", async () => {
  await using terminal = await pipedTerminal();
  const { platform, at, state } = terminal;
  const reply = (...steps: Step[]): Reply => ({ kind: "reply", markdown: "On it.", steps });
  const answer = await platform.post(at, reply());
  const question = await platform.post(at, card());
  await platform.edit(at, answer, reply({ id: "1", title: "Bash: make", status: "running" }));
  expect(state.printed).toEndWith("Type a number to choose.\n");
  await platform.edit(at, question, notice("success", "Allowed"));
  await platform.edit(at, answer, reply({ id: "1", title: "Bash: make", status: "done" }));
  expect(state.printed).toEndWith("✓ Allowed\n  ✓ Bash: make\n");
});

test.each([
  ["", "The real answer."],
  ["", "The real"],
  ["Before.\n\n", "The real"],
])("an answer that replaces retracted words is printed once (%j, %j)", async (before, streamed) => {
  await using terminal = await pipedTerminal();
  const { platform, at, state } = terminal;
  const id = await platform.post(at, liveReply(`${before}The garbled call.\n\n${streamed}`));
  await platform.edit(at, id, { kind: "reply", markdown: `${before}The real answer.`, steps: [] });
  expect(state.printed).toBe(`${before}The garbled call.\n\nThe real answer.\n`);
});
