import * as z from "zod";
import { Duration, formatDuration } from "../units.ts";
import { defineFault } from "./define.ts";

export const loss = defineFault({ type: "loss", protocols: ["udp"], params: {}, words: () => "drop datagrams" });

const CASES = {
  delay: "forward DNS queries",
  timeout: "leave DNS queries unanswered",
  truncated: "answer DNS queries as truncated",
  refused: "answer DNS queries with REFUSED",
  "serv-fail": "answer DNS queries with SERVFAIL",
  "nx-domain": "answer DNS queries with NXDOMAIN",
  "empty-answer": "answer DNS queries with no record",
  "random-a": "answer DNS queries with a wrong address",
};
const NAMES = Object.keys(CASES) as (keyof typeof CASES)[];

/** `NXDOMAIN` and `SERVFAIL`, as DNS tools print them, are the same cases. */
const letters = (text: unknown) => String(text).toLowerCase().replace(/[-_]/g, "");
const Case = z.preprocess((text) => NAMES.find((name) => letters(name) === letters(text)) ?? text, z.enum(NAMES));

export const dns = defineFault({
  type: "dns",
  protocols: ["udp"],
  params: { case: Case, delay: Duration.default(0) },
  units: { delay: "ms" },
  undirected: true,
  words: (fault) => `${CASES[fault.case]}${fault.delay > 0 ? ` after ${formatDuration(fault.delay)}` : ""}`,
  conflict: (fault) =>
    fault.case === "delay" && fault.delay === 0 ? ["delay", "this case needs a delay, such as 2s."] : null,
});
