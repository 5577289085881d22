import { Command, CommanderError, Option } from "commander";
import { Refusal } from "../../app/core/errors.ts";
import type { OptionSpec } from "../engines/engine.ts";
import { VERSION } from "../version.ts";
import { COMMANDS, COMMON_OPTIONS } from "./catalog/index.ts";
import type { CommandSpec, Output } from "./command.ts";
import { createOutput } from "./output.ts";

/** Runs one command line, and resolves to its exit code. */
export async function runProgram(argv: string[]): Promise<number> {
  const agent = argv.some((word, at) => word === "--output=agent" || (word === "agent" && argv[at - 1] === "--output"));
  let out = createOutput(agent);
  let help = "";
  let code = 0;

  const program = new Command("shakedown")
    .description("Chaos studies that never pass without proof that the fault landed, and never leave a fault behind.")
    .version(VERSION)
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => `${command.name()} ${command.usage()}`.replace(" [options]", "") })
    .configureOutput({ writeOut: (text) => (help += text), writeErr: (text) => (help += text), outputError() {} })
    .addHelpText("after", "\nExample:\n  shakedown demo");
  for (const spec of COMMANDS) {
    register(program, spec).action(async function () {
      const flags = this.opts();
      if (flags.verbose || flags.logFile || flags.logFormat)
        out = (await import("./logging.ts")).withLogging(out, flags);
      if (flags.changeDir !== undefined) changeDir(flags.changeDir);
      code = await (await spec.load()).default({ args: this.args, flags, out });
    });
  }

  try {
    await program.parseAsync(commandFirst(argv), { from: "user" });
    return code;
  } catch (error) {
    if (!(error instanceof CommanderError)) return fail(error, out);
    if (help) {
      out.result({ version: VERSION, help }, help);
      return argv.length === 0 ? 0 : error.exitCode;
    }
    const cause = error.message.replace(/^error: (.)/, (_, first) => first.toUpperCase()).replace("\n", " ");
    const command = COMMANDS.find(({ name }) => `${commandFirst(argv).join(" ")} `.startsWith(`${name} `))?.name;
    const message = `${cause}\nSee: shakedown ${command ? `${command} ` : ""}--help`;
    return fail(new Refusal({ stage: "usage", type: "bad-arguments", message }), out);
  }
}

const fail = async (error: unknown, out: Output) => (await import("./failure.ts")).printFailure(error, out);

function changeDir(path: string): void {
  try {
    process.chdir(path);
    process.env.PWD = process.cwd();
  } catch {
    const message = `--change-dir: there is no folder ${path} that can be entered. Check the path.`;
    throw new Refusal({ stage: "usage", type: "bad-arguments", message });
  }
}

function register(program: Command, spec: CommandSpec): Command {
  const [first = "", second] = spec.name.split(" ");
  const top =
    program.commands.find((each) => each.name() === first) ??
    program.command(first, { hidden: spec.hidden }).helpGroup(spec.group ?? "Commands:");
  if (second && !top.description()) {
    const verbs = COMMANDS.flatMap(({ name }) => (name.startsWith(`${first} `) ? name.slice(first.length + 1) : []));
    top.description(verbs.join(", ")).addHelpText("after", example(spec));
  }
  const command = second ? top.command(second) : top;
  command
    .description(spec.summary.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase()))
    .addHelpText("after", example(spec));
  for (const argument of spec.args ?? []) command.argument(argument);
  for (const option of [...(spec.options ?? []), ...COMMON_OPTIONS]) command.addOption(toOption(option));
  return command;
}

const example = (spec: CommandSpec) => `\nExample:\n  ${spec.example.replaceAll("\n", "\n  ")}`;

function toOption({ flags, help, repeat, choices, required, group, default: fallback }: OptionSpec): Option {
  const option = new Option(flags, help).makeOptionMandatory(required ?? false);
  if (choices) option.choices(choices);
  if (repeat) option.argParser((value: string, earlier: string[] = []) => [...earlier, value]);
  if (fallback !== undefined) option.default(fallback);
  if (group) option.helpGroup(group);
  return option;
}

/** Options may also come before the command, as in `shakedown --server URL list`. */
function commandFirst(argv: string[]): string[] {
  if (!argv[0]?.startsWith("--") || argv[0] === "--help") return argv;
  const verbs = new Set(COMMANDS.map(({ name }) => name.split(" ")[0]));
  // In `--change-dir demo run`, demo is a value.
  const options = [...COMMON_OPTIONS, ...COMMANDS.flatMap((command) => command.options ?? [])];
  const takesValue = (word?: string) => options.some(({ flags }) => flags.startsWith(`${word} <`));
  const at = argv.findIndex((word, index) => verbs.has(word) && !takesValue(argv[index - 1]));
  const length = COMMANDS.some(({ name }) => name === `${argv[at]} ${argv[at + 1]}`) ? 2 : 1;
  return at < 0 ? argv : [...argv.slice(at, at + length), ...argv.toSpliced(at, length)];
}
