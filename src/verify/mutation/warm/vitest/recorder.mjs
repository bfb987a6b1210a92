// A setup file for the unmutated run. It records which blocks each test file never executes.

import { afterAll, expect } from "vitest";

// The project's configuration can alias or mock an imported built-in module.
const { appendFileSync } = process.getBuiltinModule("node:fs");
const { Session } = process.getBuiltinModule("node:inspector/promises");
const { flushCompileCache } = process.getBuiltinModule("node:module");
const { fileURLToPath } = process.getBuiltinModule("node:url");

const coveragePath = `${process.env.HARNESS_WARM_DIRECTORY}/coverage`;

const session = new Session();
session.connect();
await session.post("Profiler.enable");
await session.post("Profiler.startPreciseCoverage", { callCount: false, detailed: true });

/**
 * Returns the start and end of each block that never executed, as zero-based lines and columns.
 * @param {import("node:inspector").Profiler.ScriptCoverage} script
 * @returns {Promise<number[][][]>}
 */
async function listSkippedBlocks(script) {
  const ranges = script.functions.flatMap((entry) => entry.ranges).filter((range) => range.count === 0);
  if (ranges.length === 0) return [];
  const { scriptSource } = await session.post("Debugger.getScriptSource", { scriptId: script.scriptId });
  const lineOffsets = [0, ...Array.from(scriptSource.matchAll(/\n/g), (match) => match.index + 1)];
  /** @param {number} offset */
  const findPosition = (offset) => {
    const lineIndex = lineOffsets.findLastIndex((lineOffset) => lineOffset <= offset);
    return [lineIndex, offset - lineOffsets[lineIndex]];
  };
  return ranges.map((range) => [findPosition(range.startOffset), findPosition(range.endOffset - 1)]);
}

const testPath = expect.getState().testPath;

afterAll(async () => {
  const { result } = await session.post("Profiler.takePreciseCoverage");
  await session.post("Debugger.enable");
  const scripts = [];
  for (const script of result) {
    const path = script.url.startsWith("file://") ? fileURLToPath(script.url) : script.url;
    if (path.startsWith("/") && !path.includes("/node_modules/")) {
      scripts.push({ id: path, skippedBlocks: await listSkippedBlocks(script) });
    }
  }
  session.disconnect();
  appendFileSync(coveragePath, `${JSON.stringify({ testPath, scripts })}\n`);
  // Vitest terminates its workers, so they would not save the cache themselves.
  flushCompileCache?.();
});
