import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Interruption } from "../../../app/core/outcome.ts";
import { recordTools } from "../../../app/mcp/record-tools.ts";
import { createMcpServer } from "../../../app/mcp/server.ts";
import { runApproved } from "../../../app/mcp/study-tools.ts";
import type { Handler, Output } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { compareFiles, fileTools } from "../mcp/file-tools.ts";
import { runLocally } from "../mcp/local-runs.ts";
import { stopSignal } from "../signals.ts";

const CLIENT_LEFT: Interruption = { kind: "cancel", name: "the MCP client", reason: "it disconnected" };

const mcp: Handler = ({ flags, out }) =>
  withControlPlane(flags, async (plane) => {
    const stop = new AbortController();
    const signal = stopSignal(out);
    signal.addEventListener("abort", () => stop.abort(signal.reason));
    process.stdin.once("close", () => stop.abort(CLIENT_LEFT)).once("end", () => stop.abort(CLIENT_LEFT));
    const stopped = new Promise((resolve) => stop.signal.addEventListener("abort", resolve));

    // Stdout belongs to the protocol.
    const quiet: Output = { agent: true, result() {}, say: out.say };
    const caller = { plane, flags: {}, out: quiet, signal: stop.signal };
    const underWay = new Set<Promise<unknown>>();
    const run = plane.local ? runLocally(caller, underWay) : runApproved(plane.fetch);
    const server = createMcpServer([...fileTools(caller), run, ...recordTools(plane.fetch), compareFiles(caller)]);
    await server.connect(new StdioServerTransport());

    await stopped;
    await server.close();
    // Local runs have been told to stop. They lift their faults and write their reports before this process goes.
    await Promise.all(underWay);
    return 0;
  });

export default mcp;
