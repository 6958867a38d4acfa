import { expect, test } from "bun:test";
import { Redactor } from "../../src/secrets/redactor.ts";
import { readOutgoing } from "../../src/workspace/outgoing.ts";
import { repo } from "./repo.ts";

const redactor = new Redactor(["s3cret-välue", "s3cret-value"]);

test("text is redacted, and other files arrive unchanged", async () => {
  using project = repo();
  const binary = Buffer.from([0, 255, 128, 10]);
  project.write("out/..log", "\ufeffkey: s3cret-välue\r\n");
  const absolute = project.write("data.bin", binary);
  expect(await readOutgoing(project.root, "out/..log", redactor)).toEqual({
    name: "..log",
    base64: Buffer.from("\ufeffkey: [redacted]\r\n").toString("base64"),
  });
  expect((await readOutgoing(project.root, absolute, redactor)).base64).toBe(binary.toString("base64"));
});

test("refuses what must not leave, and says why", async () => {
  using project = repo();
  project.sh("touch ../outside .env; ln -s ../outside out; ln -s .env notes; ln -s .git meta; mkfifo pipe");
  // Too many links, or too long a path, for the system to follow in one go.
  const long = "s".repeat(200);
  project.sh(`ln -s . s; ln -s . ${long}`);
  const mazes = ["s/".repeat(41), `${long}/`.repeat(25)].flatMap((maze) => [`${maze}out`, `${maze}notes`]);
  project.write("huge", new Uint8Array(26 * 1024 * 1024));
  project.write("wide.txt", Buffer.from("s3cret-value", "utf16le"));
  const reasons = {
    "outside the working directory": ["../outside", "out", "../missing"],
    "may hold secrets": [".env", "notes", ".git/config", "meta/config"],
    "not a regular file": [".", "pipe"],
    "no file": ["missing"],
    "cannot be read": ["a\0b", ...mazes],
    "over the limit of 25 MB": ["huge"],
    "cannot be blanked": ["wide.txt"],
  };
  for (const [reason, paths] of Object.entries(reasons)) {
    for (const path of paths) await expect(readOutgoing(project.root, path, redactor)).rejects.toThrow(reason);
  }
});
