// Imports nothing, since every command loads these for its flags.

export const HYPOTHESIS_STRATEGIES = [
  "default",
  "before-method-only",
  "after-method-only",
  "during-method-only",
  "continuously",
  "continously",
  "skip",
] as const;
export const ROLLBACK_STRATEGIES = ["default", "always", "never", "deviated"] as const;
export const DRY_MODES = ["activities", "actions", "probes", "pause"] as const;
