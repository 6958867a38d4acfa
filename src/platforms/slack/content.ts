import { blockText, lines } from "./block-text.ts";
import type { WireAttachment, WireFile, WireMessage } from "./wire.ts";

/** All that a message shows, still in Slack's wire text. */
export interface Content {
  text: string;
  forwards: { authorId: string | undefined; author: string | undefined; text: string }[];
  files: WireFile[];
}

/** An app's `text` only stands in for its blocks; a person's blocks only repeat the `text`, tables apart. */
export function contentOf(message: WireMessage, automated: boolean): Content {
  const forwards = message.attachments.filter((one) => one.is_share || one.is_msg_unfurl);
  const others = message.attachments.filter((one) => !forwards.includes(one));
  const tables = [...message.blocks, ...others.flatMap((one) => one.blocks)].filter(({ type }) => type === "table");
  const parts = automated
    ? [lines(message.blocks.map(blockText)) || message.text, ...others.map(attachmentText)]
    : [message.text, ...tables.map(blockText)];
  return {
    text: lines(parts),
    forwards: forwards.map((one) => ({
      authorId: one.author_id ?? undefined,
      author: one.author_name ?? undefined,
      text: attachmentText(one),
    })),
    files: [...message.files, ...forwards.flatMap((one) => one.files)].filter(({ mode }) => mode !== "tombstone"),
  };
}

function attachmentText(attachment: WireAttachment): string {
  const { pretext, title, title_link, text, fields, blocks, message_blocks, footer, fallback } = attachment;
  const body = lines([
    pretext,
    title && title_link ? `${title} (${title_link})` : title,
    lines(message_blocks.flatMap(({ message }) => message.blocks.map(blockText))) || text,
    ...fields.map((field) => (field.title ? `${field.title}: ${field.value}` : field.value)),
    ...blocks.map(blockText),
  ]);
  return lines([body || fallback, footer]);
}
