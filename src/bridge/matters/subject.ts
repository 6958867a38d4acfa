import { channelIdOf } from "../../core/address.ts";
import { code, oneLine } from "../../core/format.ts";
import type { Matter } from "../../core/matter.ts";

/** Names the matter in the line that its card shrinks to. */
export function subjectOf(matter: Matter): string {
  switch (matter.kind) {
    case "approval": {
      const { command, file_path, url } = matter.input;
      return code(String(command ?? [matter.tool, file_path ?? url ?? ""].join(" ")));
    }
    case "plan":
      return "the plan";
    case "questions":
      return matter.questions.map(({ question }) => oneLine(question, 120)).join(" ");
    case "send":
      return `a message to ${channelIdOf(matter.channel)}`;
    case "schedule":
      return `${code(matter.schedule.prompt)} (${code(matter.schedule.pattern)}, ${matter.schedule.timezone})`;
    case "worktree":
      return "a worktree for this thread";
    case "stale":
      return code(matter.job.text || "a message");
    case "interrupted":
      return "the interrupted turn";
  }
}
