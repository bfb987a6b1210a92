// A Vitest reporter that replaces the single test run with one run per request.
// `../connection.rs` describes the protocol.

import { realpathSync, truncateSync } from "node:fs";
import { connect } from "node:net";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { readTraces, writeTraces } from "./trace.mjs";

/**
 * @typedef {any} Vitest The instance of the project's own version of Vitest.
 * @typedef {{ moduleId: string, testModule?: { ok(): boolean } }} Specification
 */

const SUPPORTED_MAJOR_VERSIONS = [3, 4, 5];
const directory = process.env.HARNESS_WARM_DIRECTORY ?? "";
const root = process.env.HARNESS_WARM_ROOT ?? "";
const outputPath = join(directory, "output");

/**
 * Whether each test file starts without state from another file or an earlier run.
 * @param {Vitest} vitest
 */
function isIsolated(vitest) {
  return [vitest, ...vitest.projects].every(
    ({ config }) =>
      (config.isolate !== false || config.pool.startsWith("vm")) &&
      config.poolOptions?.[config.pool]?.isolate !== false &&
      !config.poolOptions?.[config.pool]?.singleFork &&
      !config.poolOptions?.[config.pool]?.singleThread &&
      !config.browser?.enabled &&
      !config.typecheck?.enabled &&
      [config.globalSetup ?? []].flat().length === 0,
  );
}

class Server {
  /** @type {import("./trace.mjs").Trace[] | undefined} */
  traces;
  /** @type {string | undefined} */
  previousPath;
  /**
   * The test file that detected the latest mutant of each source file.
   * @type {Map<string, Specification>}
   */
  failedSpecifications = new Map();

  /**
   * @param {Vitest} vitest
   * @param {Specification[]} specifications
   * @param {(specifications: Specification[]) => Promise<{ unhandledErrors: unknown[] }>} runFiles
   */
  constructor(vitest, specifications, runFiles) {
    this.vitest = vitest;
    this.specifications = specifications;
    this.runFiles = runFiles;
  }

  async serveRequests() {
    const socket = connect(join(directory, "socket"));
    for await (const text of createInterface({ input: socket })) {
      const { path, line } = JSON.parse(text);
      if (this.previousPath !== undefined) this.vitest.invalidateFile(this.previousPath);
      const hasPassed =
        path === null
          ? await this.runUnmutated()
          : await this.runMutant(realpathSync(join(root, path)), line);
      const response = hasPassed === undefined ? "unsupported" : { finished: { exit: hasPassed ? 0 : 1 } };
      socket.write(`${JSON.stringify(response)}\n`);
    }
  }

  /** @param {Specification[]} specifications */
  async runSpecifications(specifications) {
    truncateSync(outputPath);
    this.vitest.state.filesMap.clear();
    this.vitest.state.idMap.clear();
    const { unhandledErrors } = await this.runFiles(specifications);
    const hasErrors = unhandledErrors.length > 0 && !this.vitest.config.dangerouslyIgnoreUnhandledErrors;
    return !hasErrors && specifications.every(({ testModule }) => testModule?.ok());
  }

  async runUnmutated() {
    if (readTraces().length > 0) return this.runSpecifications(this.specifications);
    /** @type {{ config: { setupFiles: string[] } }[]} */
    const projects = this.vitest.projects;
    const recorderPath = join(directory, "vitest", "recorder.mjs");
    for (const { config } of projects) config.setupFiles = [recorderPath, ...config.setupFiles];
    const hasPassed = await this.runSpecifications(this.specifications);
    for (const { config } of projects) config.setupFiles = config.setupFiles.slice(1);
    // The recorder may be the cause of a failure.
    if (!hasPassed) return this.runSpecifications(this.specifications);
    writeTraces(projects);
    return true;
  }

  /**
   * Returns `undefined` if only a new process can load the mutant.
   * @param {string} path
   * @param {number} line
   */
  async runMutant(path, line) {
    for (const { vite } of [this.vitest, ...this.vitest.projects]) {
      if (vite.config.configFileDependencies.includes(path)) return undefined;
    }
    this.vitest.invalidateFile(path);
    this.previousPath = path;
    truncateSync(outputPath);
    const selected = this.selectSpecifications(path, line);
    // The first file usually detects the mutant, and then no other worker has to start.
    for (const batch of [selected.slice(0, 1), selected.slice(1)]) {
      if (batch.length > 0 && !(await this.runSpecifications(batch))) {
        const failed = batch.find(({ testModule }) => testModule?.ok() === false);
        if (failed) this.failedSpecifications.set(path, failed);
        return false;
      }
    }
    return true;
  }

  /**
   * Lists the test files that may execute `line` of `path`, those most likely to fail first.
   * @param {string} path
   * @param {number} line
   */
  selectSpecifications(path, line) {
    this.traces ??= readTraces();
    const traces = this.traces;
    /** @param {number[]} block Its first and last line can also contain code that executed. */
    const containsLine = ([firstLine, lastLine]) => firstLine < line && line < lastLine;
    const reachingTraces = traces.filter(({ scripts }) =>
      scripts.some((script) => script.path === path && !script.skippedBlocks.some(containsLine)),
    );
    const reachingPaths = new Set(reachingTraces.map(({ testPath }) => testPath));
    const tracedPaths = new Set(traces.map(({ testPath }) => testPath));
    // A file that no worker loaded may still run in a child process.
    const isLoaded = traces.some(({ scripts }) => scripts.some((script) => script.path === path));
    const selected = this.specifications.filter(
      ({ moduleId }) => !isLoaded || reachingPaths.has(moduleId) || !tracedPaths.has(moduleId),
    );
    /** @param {Specification} specification */
    const getPriority = (specification) =>
      2 * Number(getFileStem(specification.moduleId) === getFileStem(path)) +
      Number(specification === this.failedSpecifications.get(path));
    return selected.sort((left, right) => getPriority(right) - getPriority(left));
  }
}

/** @param {string} path */
function getFileStem(path) {
  return basename(path).split(".")[0];
}

export default class WarmReporter {
  /** @param {Vitest} vitest */
  onInit(vitest) {
    const majorVersion = Number.parseInt(vitest.version, 10);
    const hasMethods = [vitest.runFiles, vitest.invalidateFile].every(
      (method) => typeof method === "function",
    );
    if (!SUPPORTED_MAJOR_VERSIONS.includes(majorVersion) || !hasMethods || !isIsolated(vitest))
      process.exit(1);
    const runFiles = vitest.runFiles.bind(vitest);
    /** @param {Specification[]} specifications */
    vitest.runFiles = async (specifications) => {
      await new Server(vitest, specifications, runFiles).serveRequests();
      process.exit(0);
    };
  }
}
