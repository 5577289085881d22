/** Texts that a body must hold, and must not, in UTF-8. */
export interface BodyRules {
  contains: Buffer[];
  lacks: Buffer[];
}

/** Searches one body as it streams past, keeping only enough to see a text that spans two reads. */
export class BodySearch {
  private readonly rules: BodyRules;
  private readonly overlap: number;
  private unseen: Buffer[];
  private tail = Buffer.alloc(0);

  constructor(rules: BodyRules) {
    this.rules = rules;
    this.unseen = [...rules.contains, ...rules.lacks];
    this.overlap = Math.max(...this.unseen.map(({ length }) => length)) - 1;
  }

  push(bytes: Buffer): void {
    // This copies, so the tail outlives the shared buffer that `bytes` lies in.
    const window = Buffer.concat([this.tail, bytes]);
    this.unseen = this.unseen.filter((text) => !window.includes(text));
    this.tail = window.subarray(Math.max(0, window.length - this.overlap));
  }

  get satisfied(): boolean {
    const { contains, lacks } = this.rules;
    return !contains.some((text) => this.unseen.includes(text)) && lacks.every((text) => this.unseen.includes(text));
  }
}
