import type { Hosted } from "./hosted.ts";

type Sample = [labels: Record<string, string>, value: number];

const METRICS: Record<string, (proxy: ReturnType<Hosted["toJSON"]>) => Sample[]> = {
  toxiproxy_proxy_sent_bytes_total: ({ listen, upstream, counters }) => [
    [{ direction: "downstream", listener: listen, upstream }, counters.bytes_to_client],
    [{ direction: "upstream", listener: listen, upstream }, counters.bytes_to_upstream],
  ],
  shakedown_proxy_connections_total: ({ counters }) => [[{}, counters.connections]],
  shakedown_proxy_exchanges_total: ({ counters }) => [[{}, counters.exchanges]],
  shakedown_proxy_fault_hits_total: ({ toxics, faults }) => [
    ...toxics.map(({ name, hits }): Sample => [{ toxic: name }, hits]),
    ...faults.map(({ id, hits }): Sample => [{ fault: id }, hits]),
  ],
};

const quote = (value: string) => `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** In Prometheus's text format. */
export function metrics(proxies: Hosted[]): string {
  const states = proxies.map((proxy) => proxy.toJSON());
  const lines = Object.entries(METRICS).flatMap(([metric, samples]) => [
    `# TYPE ${metric} counter`,
    ...states.flatMap((state) =>
      samples(state).map(([labels, value]) => {
        const pairs = Object.entries({ proxy: state.name, ...labels }).map(([key, text]) => `${key}=${quote(text)}`);
        return `${metric}{${pairs.join(",")}} ${value}`;
      }),
    ),
  ]);
  return `${lines.join("\n")}\n`;
}
