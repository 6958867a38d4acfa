import type { Environment } from "../../config/environment.ts";
import type { Locations } from "../../config/locations.ts";
import type { Variables } from "../../config/paths.ts";
import { type OwnVariables, variablesSchema } from "../../config/variables.ts";
import { UserError } from "../../core/errors.ts";
import type { Interview } from "./interview.ts";

export interface InitOptions {
  platform?: string;
  user?: string;
  channel?: string;
  dir?: string;
  publicUrl?: string;
  yes?: boolean;
}

/** One platform's part of `promptty init`. It gets the credentials first, so that they can be saved before the rest. */
export type Connect = (interview: Interview, options: InitOptions, locations: Locations) => Promise<Connection>;

export interface Connection {
  /** For `.env`. */
  variables: Variables;
  choose(environment: Environment): Promise<Choice>;
}

export interface Choice {
  user?: string;
  /** A channel key. Without one, only direct messages are served. */
  channel?: string;
  /** What the person does next, once promptty is running. */
  steps: string[];
}

export function checkVariable(name: keyof OwnVariables, value: string): void {
  const issue = variablesSchema.shape[name].safeParse(value).error?.issues[0];
  if (issue) throw new UserError(`${name} ${issue.message}.`);
}
