#!/usr/bin/env node
// Runs the binary from this platform's npm package. With --link, which the postinstall script passes, it replaces
// this file with that binary instead, because starting Node.js takes longer than most checks.

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");

const packageName = `harness-check-${process.platform}-${process.arch}`;

/** @returns {string | undefined} */
function findBinary() {
  try {
    return require.resolve(`${packageName}/harness${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return undefined;
  }
}

/** @param {string | undefined} binaryPath */
function replaceLauncher(binaryPath) {
  // Windows and Yarn always run this file with Node.js, so it must remain JavaScript there.
  if (!binaryPath || process.platform === "win32" || !process.env.npm_config_user_agent?.startsWith("npm/")) {
    return;
  }
  try {
    fs.linkSync(binaryPath, `${__filename}.new`);
    fs.renameSync(`${__filename}.new`, __filename);
  } catch {
    // The launcher still works without the hard link, but starts more slowly.
  }
}

/** @param {string | undefined} binaryPath */
function runBinary(binaryPath) {
  const result = binaryPath ? spawnSync(binaryPath, process.argv.slice(2), { stdio: "inherit" }) : undefined;
  if (!result || result.error) {
    const reason = result?.error?.message ?? `${packageName} is not installed`;
    console.error(`harness: ${reason}.`);
    console.error("Reinstall harness-check without --omit=optional, or build it with cargo.");
  }
  process.exitCode = result?.status ?? 2;
}

if (process.env.npm_lifecycle_event === "postinstall" && process.argv[2] === "--link") {
  replaceLauncher(findBinary());
} else {
  runBinary(findBinary());
}
