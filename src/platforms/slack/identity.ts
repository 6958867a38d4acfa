import { isFinal, UserError } from "../../core/errors.ts";
import type { SlackApi } from "./api.ts";
import { SlackError } from "./errors.ts";

/** Whom a token acts as. */
export interface Identity {
  team: string;
  user: string;
  botId: string | undefined;
  /** The workspace's address, ending in a slash. */
  url: string;
}

const TOKEN_SOURCES = {
  SLACK_APP_TOKEN: "an app-level token with connections:write, from Basic Information",
  SLACK_BOT_TOKEN: "the Bot User OAuth Token, from OAuth & Permissions",
  SLACK_USER_TOKEN: "the User OAuth Token, from OAuth & Permissions",
};

export type TokenName = keyof typeof TOKEN_SOURCES;

/** A refusal of a call that needs nothing but a good token is the token's fault. */
export function blameToken(name: TokenName, error: unknown): unknown {
  if (!(error instanceof SlackError && isFinal(error))) return error;
  const fix = `set it to ${TOKEN_SOURCES[name]} on your app's page at https://api.slack.com/apps.`;
  return new UserError(`Slack refused ${name} (${error.code}): ${fix}`);
}

export async function identify(api: SlackApi, name: TokenName): Promise<Identity> {
  try {
    const { team_id = "", user_id = "", bot_id, url = "" } = await api.call("auth.test", {});
    return { team: team_id, user: user_id, botId: bot_id, url };
  } catch (error) {
    throw blameToken(name, error);
  }
}
