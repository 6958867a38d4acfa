/** From below the range that the system hands out, so that no connection takes it while its server is down. */
export function freePort(): number {
  const port = 10_000 + Math.floor(Math.random() * 20_000);
  try {
    Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } }).stop(true);
    return port;
  } catch {
    return freePort();
  }
}
