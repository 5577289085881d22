/** `${NAME}`, `${NAME:-default}` and `$NAME`, as Compose and dotenv-expand fill them. What is unknown stays. */
export function expand(text: string, known: Readonly<Record<string, string | undefined>>): string {
  return text.replace(/\$\{(\w+)(?::?-([^}]*)|:?\?[^}]*)?\}|\$([A-Za-z]\w+)/g, (whole, braced, fallback, bare) => {
    const value = Object.hasOwn(known, braced ?? bare) ? known[braced ?? bare] : undefined;
    return value || (fallback ?? value ?? whole);
  });
}

/** Fills in the variables of dotenv files from each other, and then from `outer`. Those in `fixed` win. */
export function expandAll(
  written: Readonly<Record<string, string>>,
  outer: Readonly<Record<string, string>> = {},
  fixed: Readonly<Record<string, string>> = {},
): Record<string, string> {
  const known: Record<string, string | undefined> = { ...outer, ...written, ...fixed };
  const filled: Record<string, string> = {};
  for (const [name, text] of Object.entries(written)) {
    // As in `LEVEL=${LEVEL:-info}`.
    known[name] = fixed[name] ?? outer[name];
    filled[name] = expand(text, known);
    known[name] = fixed[name] ?? filled[name];
  }
  return filled;
}
