import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, utimesSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RunEvent } from "../../app/core/events.ts";
import type { Cleanup } from "../../app/core/outcome.ts";
import type { KindName } from "../../app/core/plan.ts";
import { type Job, LEASE_MS } from "../../app/core/protocol.ts";
import type { UndoContext } from "../engines/engine.ts";
import { homeFolder } from "../paths.ts";
import { createFamily, descendants, type Lineage, newLineage } from "../process/family.ts";
import { createRedactor } from "../process/redactor.ts";
import { GRACE_MS, terminate } from "../process/terminate.ts";
import { type ControlPlane, isHopeless } from "./client.ts";
import { sandboxFor } from "./confinement.ts";
import { newCustody, release, watch } from "./custody.ts";
import { openJournal } from "./journal.ts";
import { createLedger, type LedgerLine } from "./ledger.ts";
import { checkTarget, environment, type Policy } from "./policy.ts";
import { dataRedactor, looksSecret, resolveSecrets } from "./secrets.ts";
import { openSpool } from "./spool.ts";
import { restoreEnvironment, type StoredEnvironment, storeEnvironment } from "./stored-environment.ts";
import { performUndo } from "./undo.ts";

/** All that another process needs to finish a session whose owner has died. It is the first line of the ledger. */
export interface SessionState {
  kind: KindName;
  /** Null while a study is only being scoped. */
  job: Job | null;
  server: string | null;
  policy: Policy | null;
  workspace: string;
  root: string;
  folder: string;
  lineage: Lineage;
  /** The run's environment, so that an undo meets the same target. */
  env: StoredEnvironment;
}

export type SessionLine = { state: SessionState } | { concealed: string } | LedgerLine;

export interface Links {
  /** Null when events can only be spooled. */
  plane: ControlPlane | null;
  /** Ends the attempts to deliver events, which then wait on disk for a later start. */
  giveUp: AbortSignal;
  onEvent?(event: RunEvent): void;
  /** The study file as it was scoped, for the secrets written in it. Without it the file is read again. */
  studyText?: string;
}

export type Session = ReturnType<typeof attach>;

export function openSession(
  basis: Pick<SessionState, "kind" | "job" | "policy">,
  place: (workspace: string) => Pick<SessionState, "root" | "folder">,
  links: Links,
): Session {
  const workspace = realpathSync(mkdtempSync(join(tmpdir(), "shakedown-")));
  const state: SessionState = {
    ...basis,
    ...place(workspace),
    workspace,
    server: links.plane?.server ?? null,
    lineage: newLineage(),
    env: storeEnvironment(environment(basis.policy), basis.job?.plan.secrets ?? []),
  };
  const custody = newCustody();
  const journal = openLedgerFile(custody);
  journal.append({ state });
  return attach(custody, state, journal, links, watch(custody));
}

export const openLedgerFile = (custody: string) => openJournal<SessionLine>(join(custody, "ledger.ndjson"));

/** Brings a session's state to life: its secrets, events, children and ledger. */
export function attach(
  custody: string,
  state: SessionState,
  journal: ReturnType<typeof openLedgerFile>,
  { plane, giveUp, onEvent, studyText }: Links,
  dismissWatchdog = () => {},
) {
  const { job, policy, folder, lineage } = state;
  const [scratch, home] = [join(state.workspace, "scratch"), join(state.workspace, "home")];
  for (const path of policy ? [scratch, home] : [scratch]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const env = restoreEnvironment(state.env);
  // Secrets in a file are read as its kind reads it, or the password 089 would lose its zero.
  const yaml = state.kind === "experiment" ? "1.1" : "1.2";
  // A server must not be able to name a file on a runner.
  const path = policy ? null : (job?.path ?? null);
  const secrets = resolveSecrets(job?.plan.secrets ?? [], env, path, studyText, yaml);
  if (policy) env.HOME ??= home;

  const redactor = createRedactor();
  const inherited = Object.entries(process.env).flatMap(([name, value = ""]) =>
    looksSecret(name, value) ? value : [],
  );
  const learnt = journal.earlier.flatMap((line) => ("concealed" in line ? line.concealed : []));
  for (const value of [...secrets.values(), ...inherited, ...learnt]) redactor.add(value);
  const unwritten = new Set<string>();

  const spool = job && openSpool(join(custody, "events.ndjson"), job, plane, giveUp);
  const redactData = dataRedactor(redactor, job?.plan ?? null);
  const emit = (type: string, data: unknown) => {
    const event = spool?.append(type, redactData(data));
    if (event) onEvent?.(event);
  };
  const record = (source: string, text: string) => emit("output", { source, text });
  const entries = journal.earlier.filter((line) => "id" in line);
  const first = entries.at(-1)?.children ?? 0;
  const family = createFamily({ lineage, first, folder, env, redactor, record, confine: sandboxFor(state) });

  const context: UndoContext = {
    folder,
    root: state.root,
    scratch,
    local: !policy,
    mounts: policy?.mounts ?? [],
    hidden: [homeFolder()],
    env,
    emit,
    secret: (name) => secrets.get(name),
    conceal(value) {
      redactor.add(value);
      unwritten.add(value);
    },
    redact: redactor.redact,
    spawn: family.spawn,
    allowTarget: (host, port) => (policy ? checkTarget(policy, host, port) : undefined),
  };

  const { ledger, playAll } = createLedger({
    earlier: entries,
    write(line) {
      // An undo may hold a learnt secret, and whoever plays it must know to redact that.
      for (const concealed of unwritten) journal.append({ concealed });
      unwritten.clear();
      journal.append({ ...line, children: family.started() });
      if (line.undo) journal.sync();
    },
    perform: (description, undo) => performUndo(state.kind, description, undo, context),
    emit,
  });
  const touch = setInterval(() => existsSync(custody) && utimesSync(custody, new Date(), new Date()), LEASE_MS / 6);

  /** Stops whatever could still disturb, plays the ledger, and ends every child. */
  async function cleanUp(signal: NodeJS.Signals = "SIGTERM", graceMs = GRACE_MS): Promise<Cleanup> {
    // An undo that a dead owner had not seen through is played again, and must not run beside itself.
    if (entries.length > 0) await terminate(() => descendants(lineage, ["undo"], first), signal, graceMs);
    // Looking through every process takes milliseconds, so the usual case of none left looks once.
    const [started, quiet] = [family.started(), !family.alive()];
    const spawned = () => !quiet || family.started() > started;
    if (spawned()) await family.end(["work"], signal, graceMs);
    const items = await playAll();
    const survivors = spawned() ? await family.end(["work", "service", "undo"], signal, graceMs) : [];
    for (const { pid, name } of survivors) {
      items.push({ description: `process ${pid} (${name})`, status: "failed", message: "It could not be ended." });
    }
    const restored = spawned() ? descendants(lineage, ["undo"]).map(({ pid, name }) => `${name} (${pid})`) : [];
    if (restored.length > 0) {
      emit("run.warning", {
        code: "undo-left-running",
        message: `An undo started, and left running: ${restored.join(", ")}.`,
      });
    }
    return { status: items.some((item) => item.status === "failed") ? "residue" : "clean", items };
  }

  /** Delivers the events. Unless they can still be delivered by a later start, nothing of the session remains. */
  async function close(): Promise<void> {
    let keep = false;
    const removed = rm(state.workspace, { recursive: true, force: true, maxRetries: 2 }).catch(() => {});
    try {
      await spool?.flush();
    } catch (error) {
      keep = !isHopeless(error);
      throw error;
    } finally {
      clearInterval(touch);
      spool?.close();
      journal.close();
      await removed;
      if (keep) release(custody);
      else rmSync(custody, { recursive: true, force: true });
      dismissWatchdog();
    }
  }

  return { context, ledger, cleanUp, close, spooled: spool?.earlier ?? [] };
}
