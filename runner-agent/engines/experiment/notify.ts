// The channels under `notifications` in the settings file. One that fails changes no result.
import { isRecord } from "../../../app/core/document.ts";
import { messageOf } from "../../../app/core/errors.ts";
import { masked } from "../../../app/core/kinds/experiment/stand-ins.ts";
import { mapValues, plainNumbers, spell, type Values } from "../../../app/core/kinds/experiment/values.ts";
import { redacted } from "./attempt.ts";
import { patiently } from "./controls/hooks.ts";
import type { Run } from "./run.ts";

export type Notifier = Pick<Run, "host" | "cwd" | "env" | "python" | "settings" | "signal">;

async function deliver(from: Notifier, channel: Values, event: Values): Promise<void> {
  if (channel.type === "plugin") {
    const request = { op: "notify", module: channel.module, func: channel.func ?? "notify", args: [channel, event] };
    await from.python.call(request, patiently(from));
  } else if (channel.type === "http") {
    const { send } = await import("./providers/send.ts");
    const body = channel.forward_event_payload === false ? undefined : JSON.stringify(event);
    const headers = {
      ...(body && { "Content-Type": "application/json" }),
      ...mapValues(isRecord(channel.headers) ? channel.headers : {}, spell),
    };
    const url = spell(channel.url);
    // A webhook's address is its credential.
    from.host.conceal(url);
    const { status } = await send(from, {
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

/** Resolves to a message for each channel that could not be told. */
export async function tell(from: Notifier, name: string, payload: unknown, error?: string): Promise<string[]> {
  const failures: string[] = [];
  for (const channel of [from.settings.notifications].flat().filter(isRecord)) {
    const wanted = [channel.events ?? []].flat();
    if (wanted.length > 0 && !wanted.includes(name)) continue;
    const content = redacted(from, { payload: plainNumbers(masked(payload)), error });
    await deliver(from, channel, { name, ...content, phase: name.split("-")[0], ts: Date.now() / 1e3 }).catch((cause) =>
      failures.push(from.host.redact(`${name} was not delivered: ${messageOf(cause)}`)),
    );
  }
  return failures;
}

export async function notify(run: Run, name: string, payload: unknown): Promise<void> {
  for (const message of await tell(run, name, payload))
    run.host.emit("run.warning", { code: "notification-failed", message });
}
