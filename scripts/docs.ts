// Writes the reference pages that come from the code. A test fails when the committed ones differ.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { COMMANDS, COMMON_OPTIONS } from "../runner-agent/cli/catalog/index.ts";

const cell = (text) => text.replace(/[|*<]/g, "\\$&");

function optionTable(options) {
  const rows = options.map(({ flags, help, repeat, choices, default: fallback, group }) => {
    const notes = [
      choices && `one of ${choices.map((choice) => `\`${choice}\``).join(", ")}`,
      fallback && `default \`${fallback}\``,
      repeat && "repeatable",
    ].filter(Boolean);
    return `| \`${flags.replaceAll("|", "\\|")}\` | ${[cell(group ? `${group} ${help}` : help), ...notes].join("; ")} |`;
  });
  return rows.length > 0 ? ["| Option | Meaning |", "|---|---|", ...rows].join("\n") : [];
}

function cliPage() {
  const shown = COMMANDS.filter((command) => !command.hidden);
  const commands = shown.flatMap(({ name, args = [], summary, example, options = [], group }, at) => [
    group === shown[at - 1]?.group ? [] : `## ${group.replace(":", "")}`,
    `### \`${[name, ...args].join(" ")}\``,
    `${summary[0].toUpperCase()}${summary.slice(1)}.`,
    `\`\`\`sh\n${example}\n\`\`\``,
    optionTable(options),
  ]);
  return [
    "# Command line",
    "<!-- Written by `npm run docs` from runner-agent/cli/catalog. -->",
    "Every command takes these options. Exit codes are listed with the [reports](reports.md).",
    optionTable(COMMON_OPTIONS),
    [
      "| Variable | Meaning |",
      "|---|---|",
      "| `SHAKEDOWN_SERVER`, `SHAKEDOWN_TOKEN` | The control plane, and the token for it |",
      "| `SHAKEDOWN_HOME` | Where local studies and undo ledgers are kept; default `$XDG_STATE_HOME/shakedown` or `~/.local/state/shakedown` |",
      "| `SHAKEDOWN_DEBUG` | Prints the stack of an unexpected error |",
    ].join("\n"),
    ...commands.flat(),
  ].join("\n\n");
}

export const PAGES = { "docs/cli.md": `${cliPage()}\n` };

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(PAGES)) writeFileSync(new URL(`../${path}`, import.meta.url), text);
}
