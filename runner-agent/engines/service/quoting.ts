export type Quoting = "bare" | "single" | "double";

const HERE_DOCUMENT = /<<-?\s*(['"\\]?)(\w+)['"]?/y;

/** Tells in which quotes each offset of a shell command stands. The body of a here-document counts as double-quoted. */
export function quotingAt(command: string): (offset: number) => Quoting {
  const states: Quoting[] = [];
  /** The characters that will close what is open, innermost last. */
  const open: string[] = [];
  let delimiter: string | undefined;
  for (let at = 0; at < command.length; ) {
    const [char = "", inside] = [command[at], open.at(-1)];
    let state: Quoting = inside === "'" ? "single" : inside === '"' ? "double" : "bare";
    let end = at + 1;
    const upTo = (text: string) => (command.includes(text, at) ? command.indexOf(text, at) : command.length);
    HERE_DOCUMENT.lastIndex = at;
    if (char === inside) open.pop();
    else if (state === "single") end = upTo("'");
    else if (char === "\\") end++;
    else if (char === "`") open.push(char);
    else if (char === "(" && (state === "bare" || command[at - 1] === "$")) open.push(")");
    else if (state === "bare") {
      const here = HERE_DOCUMENT.exec(command);
      if (here) [delimiter, end] = [here[2], HERE_DOCUMENT.lastIndex];
      else if (char === "'" || char === '"') open.push(char);
      else if (char === "#" && /^[\s;]?$/.test(command[at - 1] ?? "")) end = upTo("\n");
      else if (char === "\n" && delimiter) {
        const closing = new RegExp(`\\n\\t*${delimiter}$`, "m").exec(command.slice(at));
        [state, end, delimiter] = ["double", closing ? at + closing.index + 1 : command.length, undefined];
      }
    }
    while (at < end) states[at++] = state;
  }
  return (offset) => states[offset] ?? "bare";
}

const QUOTED_HERE_DOCUMENT = /(<<-?\s*)['"\\](\w+)['"]?(.*\n)([\s\S]*?)^(\t*\2)$/gm;

/** Nothing is expanded in a here-document with a quoted delimiter. Unquoted and escaped, it reads the same but for `kept`. */
export function openHereDocuments(command: string, kept: RegExp): string {
  const special = new RegExp(`${kept.source}|[\\\\$\`]`, "g");
  return command.replace(QUOTED_HERE_DOCUMENT, (whole, start, delimiter, rest, body: string, end) => {
    const escaped = body.replace(special, (found) => (found.length > 1 ? found : `\\${found}`));
    return body.search(kept) < 0 ? whole : start + delimiter + rest + escaped + end;
  });
}
