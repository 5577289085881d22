/** Exit codes of the gates. A gate stops a study before anything is disturbed, and says what to supply next. */
export const GATE = {
  notReady: 10,
  consent: 11,
  changed: 12,
  sealed: 13,
  scopeUnverified: 14,
  notComparable: 15,
  discoveryUnavailable: 16,
  configurationInvalid: 17,
  pausedForHost: 18,
  pausedForGrants: 19,
  partialScenario: 20,
  weakExposure: 21,
  noAdapter: 22,
  olderContract: 23,
} as const;

export interface Failure {
  /** Where it went wrong: `load`, `validation`, `gate`, `consent`, `source`, `policy`, `start`, `run`... */
  stage: string;
  /** A stable, kebab-case name for the cause. */
  type: string;
  /** The cause and what to do next. */
  message: string;
  line?: number;
  column?: number;
}

export interface RefusalInit extends Failure {
  exitCode?: number;
  /** Extra top-level fields of the error report, such as `request_path`. */
  fields?: Record<string, unknown>;
}

/** A foreseen reason not to start. It becomes the outcome `error`; any other exception in a run is `aborted`. */
export class Refusal extends Error {
  readonly failure: Failure;
  readonly exitCode: number;
  readonly fields: Record<string, unknown>;

  constructor({ exitCode = 1, fields = {}, ...failure }: RefusalInit) {
    super(failure.message);
    this.failure = failure;
    this.exitCode = exitCode;
    this.fields = fields;
  }
}

export function gateRefusal(gate: keyof typeof GATE, message: string, fields?: Record<string, unknown>): Refusal {
  const type = gate.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return new Refusal({ stage: "gate", type, message, exitCode: GATE[gate], fields });
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const own = error.message || (error as { code?: string }).code || error.name;
  return error.cause === undefined ? own : `${own}: ${messageOf(error.cause)}`;
}
