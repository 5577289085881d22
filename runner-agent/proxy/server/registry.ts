import * as z from "zod";
import { Protocol } from "../../../app/core/faults/index.ts";
import { Hosted, type ServerSettings } from "./hosted.ts";
import { ApiError, lenient, read } from "./wire.ts";

const Body = lenient({
  name: z.string(),
  listen: z.string(),
  upstream: z.string(),
  enabled: z.boolean(),
  protocol: z.string().trim().toLowerCase().pipe(Protocol),
  /** A study's proxy listens before its upstream has an address. */
  upstream_later: z.boolean(),
});

function complete(given: z.output<typeof Body>, place = "") {
  const { name, listen = "", upstream = "", enabled = true, protocol = "tcp" } = given;
  if (!name) throw new ApiError(400, `missing required field: name${place}`);
  if (!upstream && !given.upstream_later) throw new ApiError(400, `missing required field: upstream${place}`);
  return { name, listen, upstream, enabled, protocol };
}

/** The server's proxies, by name. Changes to them take turns, since each may wait for a port. */
export class Registry {
  readonly proxies = new Map<string, Hosted>();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly settings: ServerSettings) {}

  get(name: string): Hosted {
    const proxy = this.proxies.get(name);
    if (!proxy) throw new ApiError(404, "proxy not found");
    return proxy;
  }

  create(body: unknown): Promise<Hosted> {
    const wanted = complete(read(Body, body));
    return this.inTurn(() => {
      if (this.proxies.has(wanted.name)) throw new ApiError(409, "proxy already exists");
      return this.add(wanted);
    });
  }

  update(name: string, body: unknown): Promise<Hosted> {
    return this.inTurn(async () => {
      const proxy = this.get(name);
      const { listen = proxy.listen, upstream, enabled = proxy.relay.listening, protocol } = read(Body, body);
      if (protocol && protocol !== proxy.relay.protocol) {
        throw new ApiError(400, "bad request body: a proxy keeps its protocol. Delete it and create it again.");
      }
      await proxy.configure(listen, upstream || proxy.upstream, enabled);
      return proxy;
    });
  }

  /** Leaves alone a proxy that is already as asked, toxics and all. `done` gets each proxy, up to any failure. */
  populate(body: unknown, done: Hosted[] = []): Promise<void> {
    const all = read(z.array(Body), body).map((given, at) => complete(given, ` at proxy ${at + 1}`));
    return this.inTurn(async () => {
      for (const wanted of all) {
        const old = this.proxies.get(wanted.name);
        const same = old?.relay.protocol === wanted.protocol && !(await old.differs(wanted.listen, wanted.upstream));
        done.push(old && same ? old : await this.add(wanted, old));
      }
    });
  }

  remove(name: string): Promise<void> {
    return this.inTurn(() => this.discard(this.get(name)));
  }

  /** Lifts every fault first, so that a port that has been taken meanwhile leaves none behind. */
  reset(): Promise<void> {
    return this.inTurn(async () => {
      for (const proxy of this.proxies.values()) proxy.clear();
      for (const proxy of this.proxies.values()) await proxy.configure(proxy.listen, proxy.upstream, true);
    });
  }

  close(): Promise<unknown> {
    return this.inTurn(() => Promise.all([...this.proxies.values()].map((proxy) => this.discard(proxy))));
  }

  private async add({ name, protocol, listen, upstream, enabled }: ReturnType<typeof complete>, old?: Hosted) {
    const proxy = new Hosted(name, protocol, this.settings);
    // Checked before the old one is given up.
    await proxy.configure(listen, upstream, false);
    if (old) await this.discard(old);
    await proxy.configure(listen, upstream, enabled);
    this.proxies.set(name, proxy);
    return proxy;
  }

  private discard(proxy: Hosted): Promise<void> {
    this.proxies.delete(proxy.relay.name);
    return proxy.relay.close();
  }

  private inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(change);
    this.turn = result.catch(() => {});
    return result;
  }
}
