/** How each kind of matter looks. */
import { channelIdOf } from "../../core/address.ts";
import type { Approval, Question } from "../../core/events.ts";
import { code, moment, oneLine } from "../../core/format.ts";
import type { Matter, Schedule } from "../../core/matter.ts";
import type { Button, Card, CardPart } from "../../core/view.ts";
import { nextRuns } from "../../schedules/timing.ts";

export interface Choice extends Omit<Button, "action"> {
  id: string;
}

type Body = Pick<Card, "title" | "parts"> & Partial<Pick<Card, "fields">>;

const ALLOW: Choice = { id: "allow", label: "Allow", style: "primary" };
const DENY: Choice = { id: "deny", label: "Deny", style: "danger" };
/** Characters that show as nothing, or reorder what is around them. */
const INVISIBLE = /[\p{Cf}\p{Zl}\p{Zp}]|(?![\n\t]|\r\n)\p{Cc}/gu;

function text(words: string): CardPart {
  return { style: "text", text: words };
}

function exactly(style: "code" | "diff", content: string): CardPart {
  return { style, text: content.replace(INVISIBLE, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`) };
}

function approvalBody({ tool, input, diff, grant }: Approval): Body {
  const scope = grant ? [text(`"Allow for this thread" covers ${grant.label}.`)] : [];
  if (diff)
    return {
      title: "Change this file?",
      parts: [exactly("code", String(input.file_path)), exactly("diff", diff.replace(/\n$/, "")), ...scope],
    };
  const json = (value: object): CardPart => exactly("code", JSON.stringify(value, null, 2));
  if (tool !== "Bash") return { title: `Use ${tool}?`, parts: [json(input), ...scope] };
  const { command, description, ...options } = input;
  const parts = [
    ...(typeof description === "string" ? [text(description)] : []),
    exactly("code", String(command)),
    ...(Object.keys(options).length > 0 ? [json(options)] : []),
  ];
  return { title: "Run this command?", parts: [...parts, ...scope] };
}

/** The questions that the card shows now. Without buttons they come one at a time. */
export function shownQuestions(matter: Extract<Matter, { kind: "questions" }>, buttons: boolean): Question[] {
  return matter.questions.slice(matter.answers.length, buttons ? undefined : matter.answers.length + 1);
}

function needsForm(questions: Question[], buttons: boolean): boolean {
  return buttons && (questions.length > 1 || questions.some(({ multiple }) => multiple));
}

function questionsBody(questions: Question[], buttons: boolean): Body {
  const parts = questions.map(({ question, options }) => {
    const described = options.flatMap(({ label, description }) => (description ? `• ${label}: ${description}` : []));
    return text([question, ...described].join("\n"));
  });
  const several = !buttons && questions[0]?.multiple ? "Pick several like this: 1, 3. " : "";
  const other = `${several}Or reply with your own answer${questions.length > 1 ? " to the first question" : ""}.`;
  const fields = questions.map(({ question, multiple, options }, index) => ({
    id: `q${index}`,
    label: question,
    multiple,
    options: options.map(({ label }, option) => ({ value: String(option), label })),
  }));
  return { title: "Claude asks", parts: [...parts, text(other)], fields: needsForm(questions, buttons) ? fields : [] };
}

function scheduleBody(schedule: Schedule): Body {
  const runs = nextRuns(schedule, 3).map((run) => moment(run, schedule.timezone));
  const when = `${runs.length > 1 ? `Repeats (${schedule.pattern}), next on` : "Runs once, on"}:\n${runs.join("\n")}`;
  const terms = `Time zone: ${schedule.timezone}. It runs with ${schedule.creator.name}'s rights and budget.`;
  return { title: "Schedule this?", parts: [exactly("code", schedule.prompt), text(when), text(terms)] };
}

function bodyOf(matter: Matter, buttons: boolean): Body {
  switch (matter.kind) {
    case "approval":
      return approvalBody(matter);
    case "plan":
      return { title: "Go ahead with the plan above?", parts: [text("Or reply with what should change.")] };
    case "questions":
      return questionsBody(shownQuestions(matter, buttons), buttons);
    case "send": {
      const where = `${matter.channel}${matter.input.thread_ts ? `, thread ${matter.input.thread_ts}` : ""}`;
      return {
        title: "Post this outside the thread?",
        parts: [text(`To ${where}`), exactly("code", matter.input.message)],
      };
    }
    case "schedule":
      return scheduleBody(matter.schedule);
    case "worktree":
      return {
        title: "Another thread is changing this directory",
        parts: [text("This turn goes on when that one ends. Or it can move to a git worktree of its own now.")],
      };
    case "stale":
      return {
        title: "Still run this?",
        parts: [
          text(
            `${matter.job.author.name} asked over an hour ago, while promptty was away: ${oneLine(matter.job.text, 300)}`,
          ),
        ],
      };
    case "interrupted":
      return { title: "This turn was interrupted", parts: [text(matter.reason)] };
  }
}

export function choicesOf(matter: Matter, buttons: boolean): Choice[] {
  switch (matter.kind) {
    case "approval":
      return matter.grant ? [ALLOW, { id: "always", label: "Allow for this thread" }, DENY] : [ALLOW, DENY];
    case "plan":
      return [
        { ...ALLOW, label: "Approve" },
        { id: "edits", label: "Approve and accept edits" },
        { id: "deny", label: "Revise" },
      ];
    case "questions": {
      const questions = shownQuestions(matter, buttons);
      if (needsForm(questions, buttons))
        return [{ id: `form${matter.answers.length}`, label: "Send", style: "primary" }];
      return (questions[0]?.options ?? []).map(({ label }, index) => ({
        id: `${matter.answers.length}.${index}`,
        label,
      }));
    }
    case "send":
      return [ALLOW, DENY];
    case "schedule":
      return [
        { ...ALLOW, label: "Confirm" },
        { id: "deny", label: "Cancel" },
      ];
    case "worktree":
      return [{ ...ALLOW, label: "Use a worktree" }];
    case "stale":
    case "interrupted":
      return [
        { ...ALLOW, label: matter.kind === "stale" ? "Run it" : "Continue" },
        { id: "deny", label: "Dismiss" },
      ];
  }
}

export function cardOf(id: string, matter: Matter, hasButtons: boolean): Card {
  const buttons = choicesOf(matter, hasButtons).map(({ id: choice, ...look }) => ({
    ...look,
    action: `${id}/${choice}`,
  }));
  return { kind: "card", fields: [], ...bodyOf(matter, hasButtons), buttons };
}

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
