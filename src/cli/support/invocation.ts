/** A clone has no `promptty` command, so advice is given in the way that the person ran its script. */
export function asTyped(text: string): string {
  const { env } = process;
  if (env.npm_package_name !== "promptty") return text;
  const bun = env.npm_config_user_agent?.startsWith("npm/") ? "npx -y bun" : "bun";
  return text.replaceAll("`promptty start`", `\`${bun} start\``).replaceAll("`promptty ", `\`${bun} promptty `);
}
