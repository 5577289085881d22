/** A repeatable option's values. */
export const listFlag = (value: unknown): string[] => (value === undefined ? [] : [value].flat().map(String));
