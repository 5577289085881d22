import { isRecord } from "../../../app/core/document.ts";
import { messageOf } from "../../../app/core/errors.ts";
import { masked } from "../../../app/core/kinds/experiment/stand-ins.ts";
import { mapValues, spell, type Values } from "../../../app/core/kinds/experiment/values.ts";
import { redacted } from "./attempt.ts";
import { patiently } from "./controls/hooks.ts";
import type { Run } from "./run.ts";

async function deliver(run: Run, channel: Values, event: Values): Promise<void> {
  if (channel.type === "plugin") {
    const request = { op: "notify", module: channel.module, func: channel.func ?? "notify", args: [channel, event] };
    await run.python.call(request, patiently(run));
  } else if (channel.type === "http") {
    const { send } = await import("./providers/send.ts");
    const body = channel.forward_event_payload === false ? undefined : JSON.stringify(event);
    const headers = {
      ...(body && { "Content-Type": "application/json" }),
      ...mapValues(isRecord(channel.headers) ? channel.headers : {}, spell),
    };
    const url = spell(channel.url);
    // A webhook's address is its credential.
    run.host.conceal(url);
    const { status } = await send(run, {
      url,
      method: body ? "POST" : "GET",
      headers,
      body,
      timeout: [2, 5],
      verify: channel.verify_tls !== false,
    });
    if (status >= 400) throw new Error(`status ${status}`);
  }
}

/** Tells the channels under `notifications` in the settings file. One that fails does not change the run. */
export async function notify(run: Run, name: string, payload: () => unknown): Promise<void> {
  for (const channel of [run.settings.notifications].flat().filter(isRecord)) {
    if (Array.isArray(channel.events) && channel.events.length > 0 && !channel.events.includes(name)) continue;
    const event = { name, payload: redacted(run, masked(payload())), phase: "run", ts: Date.now() / 1e3 };
    await deliver(run, channel, event).catch((error) => {
      run.host.emit("run.warning", {
        code: "notification-failed",
        message: `${name} was not delivered: ${messageOf(error)}`,
      });
    });
  }
}
