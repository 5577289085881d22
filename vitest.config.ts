import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{app,runner-agent,test}/**/*.test.ts"],
    // `npm run test:agents` runs these.
    exclude: ["test/real-agents/**"],
    globalSetup: ["scripts/build.mjs"],
    // End-to-end tests wait on real processes; the limits only catch a hang.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // They mostly wait, so even two cores can run several files at once.
    maxWorkers: 3,
  },
});
