// Writes a migration for any change to the schema, then embeds them all, as a bundle or a Worker has no folder to read.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const generate = ["generate", "--dialect=sqlite", "--schema=app/store/schema.ts", "--out=drizzle"];
execFileSync("npx", ["drizzle-kit", ...generate, ...process.argv.slice(2)], { stdio: "inherit" });

const migrations = readdirSync("drizzle")
  .filter((file) => file.endsWith(".sql"))
  .sort()
  .map((file) => ({
    name: file.replace(/\.sql$/, ""),
    statements: readFileSync(`drizzle/${file}`, "utf8")
      .split("--> statement-breakpoint")
      .map((statement) => statement.trim()),
  }));
writeFileSync("app/store/migrations.json", `${JSON.stringify(migrations, null, 2)}\n`);
