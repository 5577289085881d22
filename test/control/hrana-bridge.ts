// Stands in for Turso: Hrana 2 over HTTP, answered from a real libSQL file. Every pipeline is a stream of its own.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Database from "libsql";
import { listen } from "../support/wait.ts";

const fromWire = ({ type, value }) => (type === "null" ? null : type === "integer" ? BigInt(value) : value);

function toWire(value) {
  if (value === null) return { type: "null" };
  if (typeof value === "bigint") return { type: "integer", value: String(value) };
  return { type: typeof value === "number" ? "float" : "text", value };
}

function holds(condition, results, errors) {
  const inner = (each) => holds(each, results, errors);
  const cases = {
    ok: () => results[condition.step] !== null,
    error: () => errors[condition.step] !== null,
    not: () => !inner(condition.cond),
    and: () => condition.conds.every(inner),
    or: () => condition.conds.some(inner),
  };
  return cases[condition.type]();
}

function pipeline(db, requests) {
  const stored = new Map();
  const failure = ({ message, code }) => ({ message, code });

  function execute({ sql, sql_id, args = [] }) {
    const statement = db.prepare(sql ?? stored.get(sql_id)).safeIntegers(true);
    const cols = statement.columns().map(({ name }) => ({ name }));
    const values = args.map(fromWire);
    if (cols.length === 0) return { cols, rows: [], affected_row_count: statement.run(values).changes };
    const rows = statement.raw(true).all(values);
    return { cols, rows: rows.map((row) => row.map(toWire)), affected_row_count: 0 };
  }

  function batch({ steps }) {
    const [step_results, step_errors] = [steps.map(() => null), steps.map(() => null)];
    for (const [at, { condition, stmt }] of steps.entries()) {
      try {
        if (!condition || holds(condition, step_results, step_errors)) step_results[at] = execute(stmt);
      } catch (error) {
        step_errors[at] = failure(error);
      }
    }
    return { step_results, step_errors };
  }

  const handlers = {
    execute: ({ stmt }) => execute(stmt),
    batch: (request) => batch(request.batch),
    store_sql: ({ sql_id, sql }) => void stored.set(sql_id, sql),
    close_sql: ({ sql_id }) => void stored.delete(sql_id),
    sequence: ({ sql }) => void db.exec(sql),
    close: () => {},
  };
  return requests.map((request) => {
    try {
      return { type: "ok", response: { type: request.type, result: handlers[request.type](request) } };
    } catch (error) {
      return { type: "error", error: failure(error) };
    }
  });
}

/** `calls` counts the requests, each of which is a subrequest to a Worker. */
export async function startBridge(path, token) {
  const db = new Database(path, { timeout: 10_000 });
  db.exec("pragma journal_mode = wal");
  const bridge = { calls: 0 };
  const server = createServer(async (request, response) => {
    bridge.calls++;
    if (request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    const body = await json(request).catch(() => null);
    if (!body) return response.destroy();
    const reply = { baton: null, base_url: null, results: pipeline(db, body.requests) };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  server.keepAliveTimeout = 0;
  const url = `http://127.0.0.1:${await listen(server)}`;
  const close = () => {
    server.close().closeAllConnections();
    db.close();
  };
  return Object.assign(bridge, { url, close });
}
