import { addressOf, type ThreadAddress, threadKey } from "../../core/address.ts";
import { blocksClaude, type Matter } from "../../core/matter.ts";
import { DAY } from "../../core/time.ts";
import { notice, type Tone } from "../../core/view.ts";
import type { MatterRow } from "../../db/matters.ts";
import type { Parts } from "../parts.ts";
import { cardOf } from "./cards.ts";

/** How long a matter stays open when no process is waiting for it. */
const OFFER_LIFETIME_MS = 7 * DAY;

/** Keeps each open matter and its card in step. */
export class Board {
  constructor(private readonly parts: Parts) {}

  /** Also shows a changed matter anew. One that is settled stays settled. */
  open(at: ThreadAddress, id: string, matter: Matter, lifetimeMs = OFFER_LIFETIME_MS): void {
    const { store, outbox, platforms } = this.parts;
    store.transaction(() => {
      if (!store.matters.put({ id, thread: threadKey(at), matter, expiresAt: Date.now() + lifetimeMs })) return;
      if ("call" in matter && matter.call)
        store.audit.amend(matter.call, { decision: "asked", decidedBy: "nobody yet" });
      // A message of its own, so that it stays when the card shrinks.
      if (matter.kind === "plan" && matter.plan)
        outbox.show(at, `${id}:plan`, { kind: "reply", markdown: matter.plan, steps: [] });
      outbox.show(at, id, cardOf(id, matter, platforms.of(at.channel).traits.buttons));
    });
  }

  /** Shrinks the card to one line. */
  settle({ id, thread }: MatterRow, tone: Tone, verdict: string): void {
    const { store, outbox } = this.parts;
    store.transaction(() => {
      store.matters.settle(id, verdict);
      outbox.show(addressOf(thread), id, notice(tone, verdict));
    });
  }

  /** Takes away offers that have lost their point. */
  retract(thread: string, kind: Matter["kind"]): void {
    const { store, outbox } = this.parts;
    for (const { id, matter } of store.matters.openIn(thread)) {
      if (matter.kind !== kind) continue;
      store.matters.settle(id, "No longer needed.");
      outbox.remove(id);
    }
  }

  isWaitingForPeople(thread: string): boolean {
    return this.parts.store.matters.openIn(thread).some(({ matter }) => blocksClaude(matter));
  }
}
