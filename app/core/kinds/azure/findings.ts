import { ofType } from "../../events.ts";
import { hashOf } from "../../hash.ts";
import type { WindowName } from "./events.ts";
import { few } from "./legs.ts";
import type { Events, Observed } from "./observe.ts";
import type { AzureSpec } from "./spec.ts";

const SEVERITIES = ["critical", "high", "medium", "low"] as const;

export interface Finding {
  /** The same for the same finding in another study of this action. */
  key: string;
  kind: "predicate" | "collateral" | "operational" | "residue";
  severity: (typeof SEVERITIES)[number];
  confidence: "high" | "medium";
  title: string;
  observation: string;
  evidence: { signal: string; window: WindowName | "run" }[];
  remediation: string;
}

type Draft = Omit<Finding, "key" | "confidence"> & { subject: string };
const FROM_RUN: Finding["evidence"] = [{ signal: "scenario run", window: "run" }];

/** Worst first. */
export function findings(spec: AzureSpec, seen: Observed, events: Events): Finding[] {
  return [
    ...(seen.windows.inject ? [...ofSteadyState(seen), ...ofMechanism(spec, seen)] : []),
    ...ofRun(seen),
    ...ofResidue(events),
  ]
    .map(
      ({ subject, ...draft }): Finding => ({
        key: hashOf([spec.action.name, draft.kind, subject]).slice(0, 16),
        confidence: draft.kind !== "predicate" || seen.mechanism?.proven ? "high" : "medium",
        ...draft,
      }),
    )
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

function ofSteadyState({ windows }: Observed): Draft[] {
  return (windows.inject?.predicates ?? []).flatMap((during, at): Draft | [] => {
    const after = windows.recovery?.predicates[at];
    const { predicate, signal } = during;
    if (during.status === "held" && after?.status === "held") return [];
    const common = {
      kind: "predicate" as const,
      observation: `Under the fault: ${during.detail}. After it: ${after?.detail ?? "not measured"}.`,
      evidence: (["inject", "recovery"] as const).map((window) => ({ signal, window })),
    };
    if (during.status !== "broken" && after?.status !== "broken") {
      const remediation = `Make ${signal} report at every step, or lengthen windows.ingestion, and run the study again.`;
      return {
        ...common,
        subject: `${predicate} unmeasured`,
        severity: "medium",
        title: `${predicate} was not fully measured`,
        remediation,
      };
    }
    const [severity, title, remediation] = (
      {
        broken: [
          "critical",
          "did not recover",
          "Check the service now, then find what keeps it from recovering by itself.",
        ],
        undecided: [
          "high",
          "broke, and its recovery was not measured",
          "Check that the service has recovered, then add redundancy or a fallback for this fault.",
        ],
        held: ["medium", "broke, and recovered", "Add redundancy or a fallback for this fault, or accept the dip."],
      } as const
    )[after?.status ?? "undecided"];
    return { ...common, subject: predicate, severity, title: `${predicate} ${title}`, remediation };
  });
}

function ofMechanism(spec: AzureSpec, { mechanism }: Observed): Draft[] {
  if (!spec.mechanism || !mechanism || mechanism.proven) return [];
  return [
    {
      kind: "operational",
      subject: mechanism.probe,
      severity: "low",
      title: "The fault was not shown to land",
      observation: `${mechanism.probe}: ${mechanism.detail}.`,
      evidence: [{ signal: spec.mechanism.probe.signal, window: "inject" }],
      remediation: "Check that the fault reaches the resource, and that the probe reads a signal which it moves.",
    },
  ];
}

function ofRun({ scenario_run: run, windows }: Observed): Draft[] {
  const strayed: Draft = {
    kind: "collateral",
    subject: "targets",
    severity: "critical",
    title: "The run touched resources outside the plan",
    observation: few(run.collateral),
    evidence: FROM_RUN,
    remediation: "Check those resources now, and narrow the workspace's scopes.",
  };
  const unfinished: Draft = {
    kind: "operational",
    subject: "run",
    severity: "medium",
    title: `Azure's run did not complete (${run.status ?? "status unknown"})`,
    observation: run.errors.join(" ") || "Azure gave no reason.",
    evidence: FROM_RUN,
    remediation: "Read the run's history in Chaos Studio, mend the cause, and scope the study again.",
  };
  return [...(run.collateral.length > 0 ? [strayed] : []), ...(windows.recovery && !run.complete ? [unfinished] : [])];
}

function ofResidue(events: Events): Draft[] {
  return ofType(events, "undo.played")
    .filter(({ data }) => !data.ok)
    .map(({ data: { description, message } }) => ({
      kind: "residue",
      subject: description.split(" ", 1)[0] ?? "",
      // A configuration does nothing by itself; a role or a live run does.
      severity: description.startsWith("configuration") ? "medium" : "high",
      title: `Left behind: ${description}`,
      observation: message ?? "",
      evidence: FROM_RUN,
      remediation: "Remove it by hand, with the command given.",
    }));
}
