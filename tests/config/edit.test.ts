import { expect, test } from "bun:test";
import { lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import * as fc from "fast-check";
import { addItem, setValue, setVariables } from "../../src/config/edit.ts";
import { saveFile } from "../../src/system/text-files.ts";
import { scratch } from "../support/scratch.ts";

test("a comment stays beside the entry that it is about", () => {
  const text = '{\r\n\t"users": [\r\n\t\t"U1" // owner\r\n\t] // everybody\r\n}\r\n';
  expect(setValue(addItem(text, ["users"], "U2"), ["model"], "opus")).toBe(
    '{\r\n\t"model": "opus",\r\n\t"users": [\r\n\t\t"U2",\r\n\t\t"U1" // owner\r\n\t] // everybody\r\n}\r\n',
  );
});

test.each(["", "// nothing yet", "{}", '{"a": {"b": [],},}', '{"a": { // none\n}}'])(
  "a list can be started in %j",
  (text) => {
    const edited = addItem(addItem(text, ["a", "b"], "x"), ["a", "b"], "x");
    expect(Bun.JSONC.parse(edited)).toEqual({ a: { b: ["x"] } });
    expect(edited).toContain(/\/\/.*/.exec(text)?.[0] ?? "{");
  },
);

test("a variable is set on its own line, or at the end", () => {
  const text = "# A=commented\r\nexport A=old # mine\r\nAB=1\r\nB=";
  expect(setVariables(text, { A: "new", B: "$&", C: "a b#c" })).toBe(
    "# A=commented\r\nexport A=new # mine\r\nAB=1\r\nB='$&'\r\nC='a b#c'\r\n",
  );
});

test("a value reads back as it was set, also over an earlier one", async () => {
  const value = fc.string().filter((text) => !/['\\]/.test(text));
  await fc.assert(
    fc.property(value, value, (first, second) => {
      const text = setVariables(setVariables("Z=1\n", { A: first }), { A: second, B: "2" });
      expect(parseEnv(text)).toEqual({ Z: "1", A: second, B: "2" });
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("writing keeps a symlink and the file's permissions", () => {
  using root = scratch();
  const [real, link] = [join(root.path, "real"), join(root.path, "link")];
  saveFile(real, "old", 0o640);
  symlinkSync(real, link);
  saveFile(link, "new");
  expect([lstatSync(link).isSymbolicLink(), readFileSync(real, "utf8"), statSync(real).mode & 0o777]).toEqual([
    true,
    "new",
    0o640,
  ]);
});
