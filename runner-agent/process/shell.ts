export const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
