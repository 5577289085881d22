#!/usr/bin/env node
import { runProgram } from "./program.ts";

// A reader that has gone away, such as `head`, must not break off a run.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

const code = await runProgram(process.argv.slice(2));
// Exiting drops what a pipe has not yet taken.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit(code);
