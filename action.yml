name: specrev
description: Check specs offline and, if a model is named, review those that a pull request changes.

inputs:
  paths:
    description: Files and folders to check, one a line.
    default: "."
  changed:
    description: Check only the specs that the pull request or push touches.
    default: "true"
  base:
    description: The commit to compare with, in place of the event's own.
    default: ""
  args:
    description: More flags for `specrev check`, such as `--fail-on medium`.
    default: ""
  review-model:
    description: The model for `specrev review`, as `--model` takes it. Without one, nothing is reviewed.
    default: ""
  review-args:
    description: More flags for `specrev review`, such as `--max-tokens 500k`.
    default: ""
  comment:
    description: Keep one comment on the pull request up to date with the review.
    default: "true"
  github-token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  upload-sarif:
    description: Send the findings to code scanning, for which the job must be allowed to write security events.
    default: "false"
  install:
    description: Build specrev from this action's own source. With `false`, it must be on PATH.
    default: "true"

outputs:
  sarif-file:
    description: The SARIF report, of all the specs under `paths`.
    value: ${{ steps.check.outputs.sarif-file }}
  exit-code:
    description: The exit code of `specrev check`.
    value: ${{ steps.check.outputs.exit-code }}
  review-exit-code:
    description: The exit code of `specrev review`. It is empty if there was no review.
    value: ${{ steps.review.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Identify the source
      id: source
      if: inputs.install == 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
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
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path crates/specrev --root "$RUNNER_TEMP/specrev"

    # Saved now, because a job that fails on a finding would save nothing at its end.
    - name: Keep the build
      if: inputs.install == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/specrev
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Check the specs
      id: check
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CHANGED: ${{ inputs.changed }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ARGS: ${{ inputs.args }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-check"

    - name: Review the changed specs
      id: review
      if: ${{ !cancelled() && inputs.review-model != '' && steps.check.outputs.exit-code != '' }}
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_MODEL: ${{ inputs.review-model }}
        INPUT_ARGS: ${{ inputs.review-args }}
        BASE_COMMIT: ${{ steps.check.outputs.base }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-review"

    # A step of its own, so that the token is never in the environment of a model's program.
    - name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.review.outputs.report != '' && github.event.pull_request.number }}
      shell: bash
      env:
        INPUT_TOKEN: ${{ inputs.github-token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        REPORT: ${{ steps.review.outputs.report }}
        IS_EMPTY: ${{ steps.review.outputs.is-empty }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-comment"

    - name: Upload the SARIF report
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.sarif-file != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        category: specrev
