import { join } from "node:path";
import { intro, outro } from "@clack/prompts";
import { ConfigDraft } from "../config/config-draft.ts";
import { setVariables } from "../config/edit.ts";
import { type Environment, loadEnvironment } from "../config/environment.ts";
import { locate } from "../config/locations.ts";
import { expandPath, PACKAGE_ROOT, type Variables } from "../config/paths.ts";
import { checkWorkingDirectory } from "../config/working-directory.ts";
import { readText, saveFile } from "../system/text-files.ts";
import type { Choice, Connect, InitOptions } from "./init/connection.ts";
import { Interview } from "./init/interview.ts";
import { connectBot, connectSelfDm } from "./init/slack.ts";
import { connectTeams } from "./init/teams.ts";
import { asTyped } from "./support/invocation.ts";

const PLATFORMS: { value: string; label: string; sign: string; connect: Connect }[] = [
  { value: "slack", label: "Slack, as a bot for a team", sign: "SLACK_BOT_TOKEN", connect: connectBot },
  {
    value: "self-dm",
    label: "Slack, in the direct message with yourself",
    sign: "SLACK_USER_TOKEN",
    connect: connectSelfDm,
  },
  { value: "teams", label: "Microsoft Teams", sign: "TEAMS_APP_ID", connect: connectTeams },
];

export async function run(options: InitOptions): Promise<void> {
  const locations = locate();
  const interview = new Interview(!options.yes && process.stdin.isTTY === true && process.stdout.isTTY === true);
  if (interview.interactive) intro("promptty init");

  const connect = await askPlatform(interview, options, locations.variables);
  const { variables, choose } = await connect(interview, options, locations);
  const dotenv = readText(locations.envPath) ?? readText(join(PACKAGE_ROOT, ".env.example")) ?? "";
  // The tokens are good only at the address where they were checked.
  const { SLACK_API_URL } = locations.variables;
  saveFile(locations.envPath, setVariables(dotenv, { ...variables, ...(SLACK_API_URL && { SLACK_API_URL }) }), 0o600);

  const environment = loadEnvironment({ ...process.env, ...variables });
  const draft = new ConfigDraft(environment);
  const choice = await choose(environment);
  await placeInDirectory(interview, options, environment, draft, choice);
  if (choice.user) {
    draft.allow(choice.user);
    draft.allow(choice.user, choice.channel);
  }
  draft.save();

  const steps = ["Run `promptty start`.", ...choice.steps].map((step, index) => `${index + 1}. ${asTyped(step)}`);
  interview.say(`Saved ${locations.envPath} and ${locations.configPath}. Next:\n${steps.join("\n")}`);
  if (interview.interactive) outro("Set up.");
}

function askPlatform(interview: Interview, options: InitOptions, variables: Variables): Promise<Connect> {
  const implied = interview.interactive ? undefined : PLATFORMS.find(({ sign }) => variables[sign])?.value;
  return interview.ask({
    message: "Where do you want to reach Claude Code?",
    source: "--platform",
    given: options.platform ?? implied,
    choices: PLATFORMS,
    check: (text) => PLATFORMS.find(({ value }) => value === text)?.connect as Connect,
  });
}

async function placeInDirectory(
  interview: Interview,
  options: InitOptions,
  environment: Environment,
  draft: ConfigDraft,
  { channel }: Choice,
): Promise<void> {
  const inherited = environment.defaults.workingDirectory ?? draft.section()?.workingDirectory;
  const current = draft.section(channel)?.workingDirectory ?? inherited;
  const directory = await interview.ask({
    message: `Which project should Claude work in? ${current ? `Leave empty to keep ${current}` : "Such as ~/src/app"}`,
    source: "--dir",
    given: options.dir,
    optional: current !== undefined,
    check(text) {
      if (!text && current) return current;
      const path = expandPath(text, process.cwd(), environment.variables);
      checkWorkingDirectory(path, environment);
      return path;
    },
  });
  draft.set("workingDirectory", directory, channel);
  // Direct messages are served only once `defaults` has a directory.
  if (!inherited) draft.set("workingDirectory", directory);
}
