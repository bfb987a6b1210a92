// Converts the output of `recorder.mjs` to original lines, and stores it.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { join } from "node:path";

/**
 * What one test file executed. A block is its first and last line.
 * @typedef {{ testPath: string, scripts: { path: string, skippedBlocks: number[][] }[] }} Trace
 * @typedef {{ testPath: string, scripts: { id: string, skippedBlocks: number[][][] }[] }} Coverage
 */

const directory = process.env.HARNESS_WARM_DIRECTORY ?? "";
const coveragePath = join(directory, "coverage");
// This file outlasts the server, which a timeout terminates.
const tracePath = join(directory, "trace");

/**
 * @param {any[]} projects
 * @param {string} id
 */
function findSourceMap(projects, id) {
  for (const { vite, vitenode } of projects) {
    // Only Vitest 3 has `vitenode`.
    const maps = vitenode
      ? [vitenode.getSourceMap(id)]
      : Object.values(vite.environments).map(
          ({ moduleGraph }) => moduleGraph.getModuleById(id)?.transformResult?.map,
        );
    const map = maps.find((candidate) => candidate?.mappings && candidate.sources);
    if (map) return new SourceMap(map);
  }
  return undefined;
}

/**
 * Call this before any module is invalidated.
 * @param {any[]} projects
 */
export function writeTraces(projects) {
  /** @type {Map<string, SourceMap | undefined>} */
  const sourceMaps = new Map();
  /** @param {Coverage["scripts"][number]} script */
  const mapScript = ({ id, skippedBlocks }) => {
    if (!sourceMaps.has(id)) sourceMaps.set(id, findSourceMap(projects, id));
    /** @param {number[]} position */
    const findOriginalLine = ([lineIndex, columnIndex]) => {
      const entry = sourceMaps.get(id)?.findEntry(lineIndex, columnIndex) ?? {};
      return "originalLine" in entry ? Number(entry.originalLine) + 1 : 0;
    };
    const blocks = skippedBlocks.map((positions) => positions.map(findOriginalLine));
    return { path: id.split("?")[0], skippedBlocks: blocks.filter(([firstLine]) => firstLine > 0) };
  };
  const lines = existsSync(coveragePath) ? readFileSync(coveragePath, "utf8").split("\n") : [];
  /** @type {Coverage[]} */
  const records = lines.filter(Boolean).map((text) => JSON.parse(text));
  const traces = records.map(({ testPath, scripts }) => ({ testPath, scripts: scripts.map(mapScript) }));
  writeFileSync(tracePath, JSON.stringify(traces));
}

/** @returns {Trace[]} */
export function readTraces() {
  return existsSync(tracePath) ? JSON.parse(readFileSync(tracePath, "utf8")) : [];
}
