# pre-commit omits deleted files from the file list, so each hook always runs and reads the staged change from git.

- id: harness
  name: harness
  description: Check the staged change. Builds harness from source on first use.
  entry: harness check --staged
  language: rust
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: harness-system
  name: harness
  description: Check the staged change with the harness binary on PATH.
  entry: harness check --staged
  language: system
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
