import { defineConfig } from "vitest/config";

/** These keep the processor and the disk busy, which would show in the latencies that other tests measure. */
const HEAVY = [
  "app/**/*.test.ts",
  "test/cli/install.test.ts",
  "test/console/*.test.ts",
  "test/service/simulation.test.ts",
];

export const globalSetup = ["scripts/build.mjs"];

export const shared = {
  // End-to-end tests wait on real processes; the limits only catch a hang.
  testTimeout: 120_000,
  hookTimeout: 120_000,
  // They mostly wait, so even two cores can run several files at once.
  maxWorkers: 3,
};

export default defineConfig({
  test: {
    globalSetup,
    projects: [
      { test: { ...shared, name: "heavy", include: HEAVY, sequence: { groupOrder: 1 } } },
      {
        test: {
          ...shared,
          name: "timed",
          include: ["{runner-agent,test}/**/*.test.ts"],
          // `npm run test:agents` runs the real agents.
          exclude: [...HEAVY, "test/real-agents/**"],
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
