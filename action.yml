name: harness check
description: Check that a change is complete and follows the repository's rules. Reports PASS, FLAG or BLOCK.
branding:
  icon: check-circle
  color: gray-dark

inputs:
  base:
    description: A branch, tag or commit to compare with. By default it is derived from the workflow event.
    default: ""
  all:
    description: Check every file instead of a change, and report pre-existing findings too.
    default: "false"
  strict:
    description: Fail on FLAG as well as on BLOCK.
    default: "false"
  run:
    description: Run the project's verification commands that the change requires.
    default: "false"
  skip:
    description: Ids of commands that another job runs, separated by spaces or newlines.
    default: ""
  contract:
    description: The id of the contract to check the change against. By default it is selected from the branch name and the change.
    default: ""
  working-directory:
    description: The directory in which the repository is checked out.
    default: "."
  sarif-file:
    description: The path of the SARIF file, inside the runner's temporary directory. By default it is next to the JSON report.
    default: ""
  token:
    description: The token for fetching commits and reading reviews. It needs read access to contents and pull requests.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, flag or block; error if the change could not be checked.
    value: ${{ steps.check.outputs.verdict || 'error' }}
  json-file:
    description: The path of the JSON report. Empty on error.
    value: ${{ steps.check.outputs.json-file }}
  sarif-file:
    description: The path of the SARIF file. Empty on error.
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Fetch the base and the change's commits
      id: fetch
      shell: bash
      env:
        INPUT_ALL: ${{ inputs.all }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/fetch.sh"

    - name: Hash the source of harness
      id: source
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/key.sh"

    - name: Download harness
      id: download
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INSTALL_ROOT: ${{ steps.source.outputs.root }}
        SOURCE_HASH: ${{ steps.source.outputs.source-hash }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/download.sh"

    - name: Restore harness
      id: cache
      if: steps.download.outputs.ready != 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ steps.source.outputs.root }}

    - name: Build harness
      if: steps.download.outputs.ready != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        INSTALL_ROOT: ${{ steps.source.outputs.root }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/build.sh"

    # The cache is saved here, not in a post step, because the project's commands could replace the binary before then.
    - name: Save harness
      if: steps.download.outputs.ready != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ steps.source.outputs.root }}

    # This is a separate step, so that the project's commands can neither read the token nor change the approval status.
    - name: Determine the approval status
      id: approval
      shell: bash
      env:
        BASE_COMMIT: ${{ steps.fetch.outputs.base-commit }}
        INSTALL_ROOT: ${{ steps.source.outputs.root }}
        INPUT_CONTRACT: ${{ inputs.contract }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/approval.sh"

    - name: Check the change
      id: check
      shell: bash
      env:
        APPROVED: ${{ steps.approval.outputs.approved }}
        BASE: ${{ steps.fetch.outputs.base }}
        INSTALL_ROOT: ${{ steps.source.outputs.root }}
        INPUT_ALL: ${{ inputs.all }}
        INPUT_CONTRACT: ${{ inputs.contract }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_SKIP: ${{ inputs.skip }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/check.sh"
