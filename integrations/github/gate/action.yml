name: hipsight gate
description: Measures a command at the base of a pull request and at its head, and fails on a slowdown.

inputs:
  command:
    description: The shell command to measure. It runs in a checkout of each commit.
    required: true
  build:
    description: A shell command that is run once in each checkout, and is not timed.
    default: ""
  base:
    description: The commit to compare with. Check out with `fetch-depth 0`, so that it is there.
    default: ${{ github.event.pull_request.base.sha }}
  flags:
    description: More flags of `hipsight run`, such as `--metric`, quoted as for a shell.
    default: ""
  package:
    description: What pip installs if hipsight is not on the PATH. By default, this action's own source.
    default: ""
  artifact:
    description: The name of the artifact with the report and the JUnit file.
    default: hipsight-report

runs:
  using: composite
  steps:
    - name: Install hipsight
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
      run: '"$GITHUB_ACTION_PATH/../install"'
    - name: Measure both commits in turns, and judge
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        BUILD: ${{ inputs.build }}
        BASE: ${{ inputs.base }}
        FLAGS: ${{ inputs.flags }}
      run: |
        results=$(mktemp -d)
        mkdir -p "$RUNNER_TEMP/hipsight-report"
        eval "set -- $FLAGS"
        # Status 1 is a failed case, which the report is to show.
        hipsight run --results "$results" --no-site --git "${BASE:?there is no base commit}" --git HEAD \
          ${BUILD:+--build "$BUILD"} "$@" -- sh -c "$COMMAND" || status=$?
        [ "${status:-0}" -le 1 ] || exit "$status"
        compare() { hipsight diff --results "$results" latest "$@"; }
        compare --format markdown >>"$GITHUB_STEP_SUMMARY"
        compare --format html -o "$RUNNER_TEMP/hipsight-report/report.html"
        compare --format junit -o "$RUNNER_TEMP/hipsight-report/junit.xml" --fail-on-regression
    - name: Keep the report
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/hipsight-report
