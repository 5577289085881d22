import { migrateDatabase } from "../../../app/entry/node.ts";
import type { Handler } from "../command.ts";
import { databaseOf } from "../team.ts";

const migrate: Handler = async ({ flags, out }) => {
  const applied = await migrateDatabase(await databaseOf(flags));
  out.result({ applied }, [...applied.map((name) => `Applied ${name}.`), "The database is up to date."].join("\n"));
  return 0;
};
export default migrate;
