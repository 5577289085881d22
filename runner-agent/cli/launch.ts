#!/usr/bin/env node
// Starts the bundled program from V8's code cache. Compiling is most of a short command's time, and Node before 22
// has no cache of its own.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Script } from "node:vm";

/** A hash of the bundle, set by the build. V8 itself checks only the length of the source. */
declare const BUILD: string;

const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "shakedown");
// The cache holds the functions that were called, so each command has its own.
const file = join(folder, `${/^[a-z]{1,12}$/.exec(process.argv[2] ?? "")?.[0] ?? "help"}-${process.version}`);

function readCache(): Buffer | undefined {
  try {
    const cache = readFileSync(file);
    return cache.toString("latin1", 0, BUILD.length) === BUILD ? cache.subarray(BUILD.length) : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, Buffer.concat([Buffer.from(BUILD), script.createCachedData()]), {
      flush: true,
    });
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // Without a cache it only starts more slowly.
  }
}

const filename = join(__dirname, "program.js");
const cachedData = readCache();
const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
// Now and then it is written again, to gain the functions that another kind of study has called.
if (!cachedData || script.cachedDataRejected || Math.random() < 1 / 16) process.once("exit", writeCache);
script.runInThisContext()(require, __filename);
