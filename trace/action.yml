name: specrev trace
description: Run the tests and tie each acceptance criterion to them, or check the gate's approval.

inputs:
  mode:
    description: "`trace` runs the tests. `verify-gate` checks that the committed approval still holds, and runs nothing."
    default: trace
  paths:
    description: Specs, or for `trace` folders of specs, one a line. By default `trace` takes all, and `verify-gate` the evident one.
    default: ""
  changed:
    description: With `trace`, accept the gaps that were there at the base commit.
    default: "false"
  base:
    description: The commit to compare with, in place of the event's own.
    default: ""
  args:
    description: More flags for the command, such as `--family FR`.
    default: ""
  install:
    description: Build specrev from this action's own source. With `false`, it must be on PATH.
    default: "true"

outputs:
  exit-code:
    description: The exit code of specrev.
    value: ${{ steps.trace.outputs.exit-code }}
  html-file:
    description: The matrix as one HTML page.
    value: ${{ steps.trace.outputs.html-file }}

runs:
  using: composite
  steps:
    # A composite action cannot use another by a relative path, so these four steps are also in ../action.yml.
    - name: Identify the source
      id: source
      if: inputs.install == 'true'
      shell: bash
      working-directory: ${{ github.action_path }}/..
      run: |
        hash=$(find Cargo.toml Cargo.lock crates -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/specrev/bin" >>"$GITHUB_PATH"

    - name: Restore an earlier build
      id: cache
      if: inputs.install == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/specrev
        key: specrev-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - name: Build specrev
      if: inputs.install == 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}/..
      run: cargo install --locked --path crates/specrev --root "$RUNNER_TEMP/specrev"

    - name: Keep the build
      if: inputs.install == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/specrev
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Check the code against the specs
      id: trace
      shell: bash
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CHANGED: ${{ inputs.changed }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ARGS: ${{ inputs.args }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: bash "$GITHUB_ACTION_PATH/run"
