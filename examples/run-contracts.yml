# Runs each ready contract in a separate job. Copy this file to .github/workflows/.
#
# Secrets: ANTHROPIC_API_KEY, and RUNNER_TOKEN: a classic token with the scope `repo`, or a GitHub App token with
# write access to contents and pull requests, and read access to actions, checks and statuses.
# The built-in GITHUB_TOKEN is not sufficient, because a pull request that it opens does not trigger CI.
name: run contracts

on: workflow_dispatch

permissions:
  contents: read

# Concurrent runs of this workflow would select the same contracts.
concurrency: run-contracts

env:
  # The repository URL and the commit to install harness from.
  HARNESS_GIT: https://github.com/OWNER/harness
  HARNESS_REV: "0000000000000000000000000000000000000000"

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      ready: ${{ steps.next.outputs.ready }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: cargo install --locked --git "$HARNESS_GIT" --rev "$HARNESS_REV" --root "$RUNNER_TEMP" harness-check
      - uses: actions/upload-artifact@v7
        with:
          name: harness
          path: ${{ runner.temp }}/bin/harness
      - id: next
        shell: bash
        run: |
          ready=$("$RUNNER_TEMP/bin/harness" next --format json | jq -c '[.ready[].id][:20]')
          echo "ready=$ready" >> "$GITHUB_OUTPUT"

  run:
    needs: plan
    if: needs.plan.outputs.ready != '[]'
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        contract: ${{ fromJSON(needs.plan.outputs.ready) }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: harness
          path: ${{ runner.temp }}/bin
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          package-manager-cache: false
      - name: Install the agent and its sandbox
        run: |
          chmod +x "$RUNNER_TEMP/bin/harness"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          npm install --global @anthropic-ai/claude-code@2.1.361
          sudo apt-get update && sudo apt-get install -y bubblewrap socat
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run the contract
        env:
          CONTRACT: ${{ matrix.contract }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ secrets.RUNNER_TOKEN }}
        run: |
          gh auth setup-git
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com"
          harness run --push --base "$GITHUB_REF_NAME" -- "$CONTRACT"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: log-${{ strategy.job-index }}
          path: .harness-state/jobs
          include-hidden-files: true
