import { ChatError, isFinal } from "../../core/errors.ts";
import { pause } from "../../system/waiting.ts";

const LONGEST_BACKOFF_MS = 8000;

export function backoffMs(failures: number, error?: unknown): number {
  if (error instanceof ChatError && error.failure === "throttled") return error.retryAfterMs;
  return Math.min(250 * 2 ** failures, LONGEST_BACKOFF_MS);
}

/** Repeats background work that is safe to repeat until it succeeds, fails for good or `signal` aborts. */
export async function patiently<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    signal.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      if (isFinal(error)) throw error;
      await pause(backoffMs(failures, error), signal);
    }
  }
}
