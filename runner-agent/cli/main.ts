import { runProgram } from "./program.ts";

const streams = [process.stdout, process.stderr];
// A reader that has gone away, such as `head`, must not break off a run.
for (const stream of streams) stream.on("error", () => {});

runProgram(process.argv.slice(2)).then(async (code) => {
  // Exiting drops what a pipe has not yet taken.
  await Promise.all(streams.map((stream) => new Promise((done) => stream.write("", done))));
  process.exit(code);
});
// Should the command be left waiting for something that can no longer happen, that is no success.
process.exitCode = 1;
