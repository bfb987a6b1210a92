name: harness

# After a review that contains `/harness approve`, re-run the job. A run on `pull_request_review` would not
# replace the failed check.
on:
  pull_request:
    # A draft is checked as work in progress, so the check must run again on `ready_for_review`.
    types: [opened, synchronize, reopened, ready_for_review]
  merge_group:
  push:
    branches: [@BRANCH@]

permissions:
  contents: read
  pull-requests: read # to find approvals

# Each push is compared with the previous push, so only the runs of a pull request may cancel each other.
concurrency:
  group: harness-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  harness:
    name: harness
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Add steps here that install Rust 1.100 and the tools required by the commands in harness.toml.
      - uses: @ACTION@
        with:
          run: true
