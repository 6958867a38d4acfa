import { ChatError } from "../core/errors.ts";

export interface RateLimit {
  calls: number;
  perMs: number;
}

/** Progress may use only part of each limit, so that answers and approvals always find room. */
export type Urgency = "progress" | "urgent";

const PROGRESS_SHARE = 0.6;
/** The service counts a call when it arrives, a little later than we do. */
const TRAVEL_MS = 100;

/** Sliding windows over the calls that share one allowance, such as one API method or one channel. */
export class RateBudget {
  private readonly calls: number[] = [];
  private readonly remembered: number;
  private blockedUntil = 0;

  constructor(private readonly limits: readonly RateLimit[]) {
    this.remembered = Math.max(...limits.map((limit) => limit.calls));
  }

  /** Milliseconds until a call fits; 0 if it does now. */
  delay(urgency: Urgency, now = Date.now()): number {
    const share = urgency === "urgent" ? 1 : PROGRESS_SHARE;
    const freeAt = this.limits.map(({ calls, perMs }) => {
      const oldest = this.calls.at(-Math.ceil(calls * share));
      return oldest === undefined ? 0 : oldest + perMs + TRAVEL_MS;
    });
    return Math.max(now, this.blockedUntil, ...freeAt) - now;
  }

  /** Counts a call, or throws `throttled` if it does not fit. */
  spend(urgency: Urgency, now = Date.now()): void {
    const delay = this.delay(urgency, now);
    if (delay > 0) throw new ChatError("throttled", "The rate budget is used up.", delay);
    this.calls.push(now);
    if (this.calls.length > this.remembered) this.calls.shift();
  }

  /** Obeys a Retry-After. */
  block(ms: number, now = Date.now()): void {
    this.blockedUntil = Math.max(this.blockedUntil, now + ms);
  }
}

/** Counts a call against every budget, or throws `throttled` and counts it against none. */
export function spendAll(budgets: RateBudget[], urgency: Urgency): void {
  const now = Date.now();
  const tightestFirst = budgets.toSorted((a, b) => b.delay(urgency, now) - a.delay(urgency, now));
  for (const budget of tightestFirst) budget.spend(urgency, now);
}
