import { defineConfig } from "vitest/config";
import { globalSetup, shared } from "../../vitest.config.ts";

export default defineConfig({ test: { ...shared, globalSetup, include: ["test/real-agents/*.test.ts"] } });
