/** What people can choose about each kind of matter. */
import type { Question } from "../../core/events.ts";
import type { Matter } from "../../core/matter.ts";
import type { Button } from "../../core/view.ts";

interface Choice extends Omit<Button, "action"> {
  id: string;
}

const ALLOW: Choice = { id: "allow", label: "Allow", style: "primary" };
const DENY: Choice = { id: "deny", label: "Deny", style: "danger" };

/** The questions that the card shows now. Without buttons they come one at a time. */
export function shownQuestions(matter: Extract<Matter, { kind: "questions" }>, buttons: boolean): Question[] {
  return matter.questions.slice(matter.answers.length, buttons ? undefined : matter.answers.length + 1);
}

export function needsForm(questions: Question[], buttons: boolean): boolean {
  return buttons && (questions.length > 1 || questions.some(({ multiple }) => multiple));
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
