import * as z from "zod";
import { messageOf, Refusal } from "../../../app/core/errors.ts";
import type { AzureEvents } from "../../../app/core/kinds/azure/events.ts";
import { same } from "../../../app/core/kinds/azure/resource-id.ts";
import { limited } from "../../time-limit.ts";
import { AzureError, hasEnded, hasFailed, ifAbsent, ifOutOfReach, unlessRefusal } from "./failure.ts";
import type { Site } from "./site.ts";
import type { Reply, Request, Transport } from "./transport.ts";
import { Operation } from "./wire.ts";

const ATTEMPTS = 5;
const REQUEST_MS = 30_000;
/** Ten minutes, at the usual five seconds. Polls are counted and not timed, so that a host can replay them. */
const POLLS = 120;
const PAGES = 1000;
const PASSING = [429, 500, 502, 503, 504];

export interface Call extends Request {
  /** It is not safe to send twice. */
  once?: boolean;
}

/** The conventions of Azure Resource Manager, over either transport. */
export class Arm {
  constructor(
    readonly site: Site,
    private readonly transport: Transport,
    readonly signal: AbortSignal,
    private readonly onChange: (call: AzureEvents["azure.call"]) => void = () => {},
  ) {}

  /** The same client under another signal. Clean-up takes one that nothing aborts. */
  under(signal = new AbortController().signal): Arm {
    return new Arm(this.site, this.transport, signal, this.onChange);
  }

  within<T>(ms: number, job: (arm: Arm) => Promise<T>): Promise<T> {
    return limited(ms, this.signal, (signal) => job(this.under(signal)));
  }

  url(path: string, version: string, query: Record<string, string> = {}): string {
    const pairs = Object.entries({ "api-version": version, ...query }).map(
      ([key, value]) => `${key}=${encodeURIComponent(value)}`,
    );
    return `${this.site.arm}${encodeURI(path)}?${pairs.join("&")}`;
  }

  /** Waits as long as a reply asks, or else `ms`. */
  pause(reply?: Reply, ms = Math.min(5_000, this.site.paceMs)): Promise<void> {
    const written = reply?.headers["retry-after"] ?? "";
    const asked = /^\d+$/.test(written) ? Number(written) * 1e3 : Date.parse(written) - Date.now();
    return this.transport.wait(Number.isNaN(asked) ? ms : Math.min(asked, 120_000), this.signal);
  }

  /** Throws unless the reply is a success. Throttling and passing faults are tried again. */
  async send({ once, ...request }: Call): Promise<Reply> {
    const { kind, method, url } = request;
    const { origin, pathname } = new URL(url);
    const expected = kind === "logs.query" ? this.site.logs : this.site.arm;
    if (origin !== expected)
      throw new Error(`Azure's reply led ${kind} to ${origin}, and a token goes only to ${expected}.`);
    for (let attempt = 1; ; attempt++) {
      const last = once || attempt === ATTEMPTS;
      let reply: Reply | undefined;
      try {
        reply = await limited(REQUEST_MS + (this.site.host?.waitMs ?? 0), this.signal, (signal) =>
          this.transport.send(request, signal),
        );
      } catch (error) {
        if (error instanceof Refusal || this.signal.aborted) throw error;
        if (last) throw new Error(`${origin} did not answer ${kind} (${messageOf(error)}).`);
      } finally {
        if (method !== "GET" && kind !== "logs.query")
          this.onChange({ kind, method, path: pathname, status: reply?.status ?? null });
      }
      if (reply && reply.status >= 200 && reply.status < 300) return reply;
      if (reply && (last || !PASSING.includes(reply.status))) throw new AzureError(kind, reply);
      await this.pause(reply, Math.min(1_000, this.site.paceMs) * 2 ** (attempt - 1));
    }
  }

  async read<Schema extends z.ZodType>(
    kind: string,
    url: string,
    schema: Schema,
    body?: object,
  ): Promise<z.output<Schema>> {
    const reply = await this.send({ kind, method: body ? "POST" : "GET", url, body, schema });
    const parsed = schema.safeParse(reply.body ?? undefined);
    if (parsed.success) return parsed.data;
    const [issue] = parsed.error.issues;
    throw new Error(
      `Azure's answer to ${kind} cannot be read: ${issue?.path.join(".") || "its body"}: ${issue?.message}.`,
    );
  }

  async list<Schema extends z.ZodType>(kind: string, first: string, item: Schema): Promise<z.output<Schema>[]> {
    const Page = z.object({ value: z.array(item), nextLink: z.string().nullish() });
    const pages: z.output<Schema>[][] = [];
    const seen = new Set<string>();
    for (let url: string | null | undefined = first; url; ) {
      if (seen.has(url) || seen.size === PAGES) throw new Error(`Azure's pages of ${kind} never end.`);
      seen.add(url);
      const page: z.output<typeof Page> = await this.read(kind, url, Page);
      pages.push(page.value);
      url = page.nextLink;
    }
    return pages.flat();
  }

  /** Repeats `attempt` until it gives something. */
  async poll<T>(what: string, attempt: () => Promise<T | null | false>, tries = POLLS): Promise<T> {
    for (let count = 1; ; count++) {
      const result = await attempt();
      if (result) return result;
      if (count === tries) throw new Error(`Gave up waiting for ${what}, after asking ${tries} times.`);
      await this.pause();
    }
  }

  /** Runs reads side by side. A host replays its calls in order, so there they take turns. */
  async together<const Results extends unknown[]>(
    ...jobs: { [At in keyof Results]: () => Promise<Results[At]> }
  ): Promise<Results> {
    const begun = this.transport.inTurn ? [] : jobs.map((job) => job());
    // The first failure in the written order is the one reported, whichever came first.
    await Promise.allSettled(begun);
    const results = [];
    for (const [at, job] of jobs.entries()) results.push(await (begun[at] ?? job()));
    return results as Results;
  }

  /** Sends a long-running operation, and resolves to its last reply. */
  async perform(call: Call): Promise<Reply> {
    return this.follow(call, await this.send(call));
  }

  /**
   * Links may be signed, so they are used as given. They lie outside the resource, where the caller may have no rights,
   * so one that cannot be read ends the waiting, and the caller goes on by reading what it asked for.
   */
  async follow(call: Call, first: Reply): Promise<Reply> {
    const status = first.headers["azure-asyncoperation"];
    let url = status ?? (first.status === 202 ? first.headers.location : undefined);
    let reply: Reply | null = first;
    for (let count = 0; url; count++) {
      if (count === POLLS) throw new Error(`Gave up waiting for ${call.kind}, after asking ${POLLS} times.`);
      await this.pause(reply);
      reply = await this.send({ kind: "operation.show", method: "GET", url }).catch(ifOutOfReach);
      if (!reply) return first;
      const state = Operation.safeParse(reply.body).data?.status;
      if (status && hasFailed(state)) throw new AzureError(`${call.kind} (${state})`, reply);
      if (status ? hasEnded(state) : reply.status !== 202) break;
      url = status ?? reply.headers.location ?? url;
    }
    return reply;
  }

  /** Creates or replaces a resource, and reads it back: a PUT can answer 200 while it is still at work. */
  put<Schema extends z.ZodType<{ properties: { provisioningState: string | null } }>>(
    kind: string,
    url: string,
    body: object,
    schema: Schema,
  ) {
    return this.perform({ kind: `${kind}.create`, method: "PUT", url, body }).then(() =>
      this.poll(`the ${kind}`, async () => {
        const resource = await this.read(`${kind}.get`, url, schema);
        const state = resource.properties.provisioningState ?? "Succeeded";
        if (hasFailed(state)) throw new Error(`Azure could not create the ${kind} (${state}).`);
        return same(state, "Succeeded") && resource;
      }),
    );
  }

  /** Deletes a resource. It is gone only when a read says so. */
  async remove(kind: string, url: string): Promise<void> {
    for (let round = 1; ; round++) {
      const refused = await this.perform({ kind: `${kind}.delete`, method: "DELETE", url })
        .catch(ifAbsent)
        .then(() => null, unlessRefusal);
      const gone = async () => (await this.send({ kind: `${kind}.get`, method: "GET", url }).catch(ifAbsent)) === null;
      try {
        return void (await this.poll("it to be gone", gone, refused ? 1 : 6));
      } catch (error) {
        if (error instanceof Refusal || round === 2) throw refused ?? error;
      }
    }
  }
}
