/** Where things are inside a sandbox. */
export const INSIDE = {
  workspace: "/workspace",
  home: "/home/agent",
  /** Read-only: our helper, its commands and the certificates. */
  kit: "/shakedown",
  /** The one way out. */
  socket: "/run/shakedown/endpoint",
  /** The same, for connections to a host's own ports. */
  tlsSocket: "/run/shakedown/tls",
  port: 7117,
  /** What an allowed host's name resolves to. */
  gateway: "127.0.0.80",
} as const;

export const ENDPOINT = `http://127.0.0.1:${INSIDE.port}`;

/** What a sandbox asks for as it starts. */
export interface Job {
  command: string;
  env: Record<string, string>;
  /** Answer DNS queries, and take connections to ports 80 and 443. */
  gateway: boolean;
}
