import { expect, test } from "bun:test";
import { join } from "node:path";
import { slackOffice, teamsOffice } from "../support/office.ts";
import { ROOT } from "../support/scratch.ts";
import { until } from "../support/wait.ts";

test("a clone's bridge says how to spell its commands, and answers Ctrl-C", async () => {
  await using office = await slackOffice({ env: { npm_package_name: "promptty" } });
  await until(() => office.log().includes("`bun promptty allow`"));
  expect(await office.stop("SIGINT")).toBe(0);
  await until(() => office.log().includes("Ctrl-C again"));
});

test.each([
  ["Slack", slackOffice, "/@slack/", /botbuilder|platforms\/teams|@nats-io/],
  ["Teams", teamsOffice, "/botbuilder/", /@slack|platforms\/slack|@nats-io/],
] as const)("a bridge for %s alone loads no other service's code", async (_name, openOffice, own, others) => {
  await using office = await openOffice({ preload: join(ROOT, "tests/support/list-modules.ts") });
  await (await office.open("hello")).answer();
  await office.stop();
  const modules = await Bun.file(join(office.env.TMPDIR!, "modules")).text();
  expect(modules).toContain(own);
  expect(modules.split("\n").filter((path) => others.test(path))).toEqual([]);
});
