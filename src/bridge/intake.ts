import { threadKey } from "../core/address.ts";
import { oneLine } from "../core/format.ts";
import { type Ask, type Click, type Inbound, type Message, type Referral, STOP_ACTION } from "../core/inbound.ts";
import type { Job } from "../core/job.ts";
import { LIMITS } from "../core/limits.ts";
import { HOUR } from "../core/time.ts";
import { notice } from "../core/view.ts";
import { admit, excessOf } from "./admission.ts";
import { type ParsedCommand, parseCommand, parseFarewell } from "./commands/parse.ts";
import type { Parts } from "./parts.ts";
import type { Stages } from "./stages.ts";
import { stoppedBy } from "./turns/running-turn.ts";

export const STALE_AFTER_MS = HOUR;
const REFERRAL_REQUEST = "Take up the message that I have pointed you to, and do what you can about it.";

/** The one way in. An event and all that it causes are stored in one transaction, before it is acknowledged. */
export class Intake {
  constructor(
    private readonly parts: Parts,
    private readonly to: Stages,
  ) {}

  /** Returns a line for the author alone. */
  receive(event: Inbound): string | undefined {
    return this.parts.store.transaction(() => {
      switch (event.kind) {
        case "message":
          return this.message(event);
        case "click":
          return this.click(event);
        case "referral":
          return this.referral(event);
        case "ask":
          return this.ask(event);
      }
    });
  }

  private message(message: Message): string | undefined {
    const { store, config, platforms, outbox } = this.parts;
    const { id: messageId, at, author, text, quotes, files } = message;
    const job: Job = { at, direct: message.place === "direct", author, messageId, text, quotes, files };
    const settings = this.to.access.settingsFor(job);
    const command = parseCommand(text);
    const reply = command ? undefined : this.to.decisions.answeredBy(message);
    const admission = admit(message, {
      respondTo: config.settingsFor(at.channel, job.direct)?.respondTo,
      allowed: settings !== undefined,
      session: store.sessions.get(threadKey(at)),
      expected: Boolean(command ?? reply),
      platformKeepsHistory: platforms.of(at.channel).traits.history,
    });
    const id = `message ${at.channel} ${messageId}`;
    if (admission === "ignore" || !store.inbox.add(id)) return undefined;
    if (admission === "refuse") return this.to.access.refuseQuietly(job, text);
    if (admission === "overhear" || !settings) return void this.record(message, "unseen");

    const excess = excessOf(message);
    if (excess) return void outbox.show(at, crypto.randomUUID(), notice("warning", excess));
    if (reply) return this.to.decisions.rule(reply.row, reply.ruling, job);
    this.to.sessions.join(job, settings, { recall: message.isReply ? "joined" : undefined });
    return void this.take(id, message, job, command ?? parseFarewell(message));
  }

  private take(id: string, message: Message, job: Job, command: ParsedCommand | undefined): void {
    const { commands, board, queue } = this.to;
    const stale = Date.now() - message.sentAt > STALE_AFTER_MS;
    if (command) return commands.accept(id, job, command, stale);

    if (!this.parts.platforms.of(job.at.channel).traits.history) this.record(message, "seen");
    if (stale) board.open(job.at, crypto.randomUUID(), { kind: "stale", job });
    else queue.add(job);
  }

  private record({ id, at, author, text, quotes, files }: Message, seen: "seen" | "unseen"): void {
    const extras = [...quotes.map((q) => `[Quoting ${q.author}: ${q.text}]`), ...files.map((f) => `[File: ${f.name}]`)];
    const words = [text, ...extras].join("\n").slice(0, LIMITS.messageChars).toWellFormed();
    this.parts.store.remarks.add(threadKey(at), { id, author: author.name, text: words }, seen);
  }

  private click(click: Click): string | undefined {
    const { access, auditor, decisions, runner } = this.to;
    const thread = threadKey(click.at);
    const session = this.parts.store.sessions.get(thread);
    if (!session) return "That button is no longer in use.";
    const visit = { ...click, direct: session.direct };
    if (!access.settingsFor(visit)) return access.refuse(visit, `click: ${click.action}`);

    const [action, turn] = click.action.split(":");
    if (action !== STOP_ACTION) return decisions.click(click, visit);
    if (turn && runner.get(turn)?.row.thread !== thread) return "That turn has already ended.";
    auditor.choice(click.at, click.author, "Stop");
    runner.stopInBackground(thread, stoppedBy(click.author));
    return undefined;
  }

  private referral({ id: messageId, at, author, quote, files, link }: Referral): string | undefined {
    const { store, config } = this.parts;
    const { access, sessions, queue, openings } = this.to;
    const id = `referral ${at.channel} ${messageId}`;
    const request = { author, text: REFERRAL_REQUEST, quotes: [quote], files: files.slice(0, LIMITS.filesPerMessage) };
    const here = !access.isHost(at) && config.settingsFor(at.channel, false) !== undefined;
    if (!here) {
      if (!access.isHost(at) && !config.knows(author.id)) return undefined;
      const root = notice("info", `Taking up a message from ${quote.author}: ${oneLine(quote.text, 500)}`);
      root.link = link === undefined ? undefined : { label: "Original message", url: link };
      openings.add(id, { ...request, kind: "opening", channel: at.channel, elsewhere: true, direct: true, root });
      return undefined;
    }
    const job: Job = { ...request, at, direct: false, messageId };
    const settings = access.settingsFor(job);
    if (!settings) return access.refuseQuietly(job, `referral: ${quote.text}`);
    if (!store.inbox.add(id)) return undefined;
    sessions.join({ ...job, text: quote.text }, settings, { recall: "joined" });
    queue.add(job);
    return undefined;
  }

  private ask({ id, channel, direct, author, text }: Ask): string | undefined {
    const visit = { at: { channel }, direct, author };
    if (!this.to.access.settingsFor(visit)) return this.to.access.refuse(visit, text);
    const problem = text ? excessOf({ text, files: [] }) : "Add your question, as in `/ask why is the build red?`";
    if (problem) return problem;
    const root = notice("info", `${author.name} asks: ${text}`);
    this.to.openings.add(`ask ${id}`, { kind: "opening", channel, direct, author, text, quotes: [], files: [], root });
    return undefined;
  }
}
