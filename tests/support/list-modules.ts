// Preloaded into promptty: says at its exit which modules it had loaded.
import { writeFileSync } from "node:fs";

process.on("exit", () => writeFileSync(`${process.env.TMPDIR}/modules`, Object.keys(require.cache).join("\n")));
