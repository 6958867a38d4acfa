import { realpathSync } from "node:fs";
import { callBridge, NotRunning } from "../callbacks/client.ts";
import { locate } from "../config/locations.ts";
import { expandPath, PACKAGE_ROOT } from "../config/paths.ts";
import { UserError } from "../core/errors.ts";
import { isFolder } from "../system/paths.ts";
import { asTyped } from "./support/invocation.ts";
import { type InstallState, ProjectInstall } from "./support/project-install.ts";

const STATES: Record<InstallState, string> = {
  installed: "is installed and enabled",
  absent: "is not installed",
  disabled: "is installed but not enabled",
  outdated: "points at another or a moved copy of promptty",
};

export async function run(action: "install" | "status" | "uninstall", dir: string): Promise<void> {
  const locations = locate();
  const project = expandPath(dir, process.cwd(), locations.variables);
  if (!isFolder(project)) {
    throw new UserError(`${project} is not a folder: give the project's directory.`);
  }
  const install = new ProjectInstall(project, locations);

  if (action === "install") {
    // The package is a plugin of every chat session, and a server listed there would act as the host in all of them.
    if (realpathSync(project) === PACKAGE_ROOT) {
      throw new UserError(`${project} is promptty's own folder: give the directory of one of your projects.`);
    }
    install.install();
    console.log(`Installed promptty's MCP server and the /promptty-share skill in ${project}.`);
    console.log("Start Claude Code there, and trust the folder if it asks. The tools work while promptty is running.");
  } else if (action === "uninstall") {
    install.uninstall();
    console.log(`promptty's MCP server and skill are gone from ${project}.`);
  } else {
    const state = install.state();
    const fix = state === "installed" ? "" : ": run `promptty mcp install` on that folder";
    console.log(`promptty's MCP server ${STATES[state]} in ${project}${asTyped(fix)}.`);
    console.log(await describeBridge(locations.dataDir));
    if (fix) process.exitCode = 1;
  }
}

async function describeBridge(dataDir: string): Promise<string> {
  try {
    await callBridge(dataDir, "/tools/list_channels", {});
    return "promptty is running.";
  } catch (error) {
    if (error instanceof NotRunning) return asTyped(error.message);
    throw error;
  }
}
