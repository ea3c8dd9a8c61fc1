# Two jobs to extend: a gate for merge requests, and the site on GitLab Pages. See docs/install.md.

.hipsight:
  before_script:
    - |
      if ! command -v hipsight; then
        tools=$(mktemp -d)
        python3 -m venv "$tools"
        "$tools/bin/pip" install "${HIPSIGHT_PACKAGE:?set it to a wheel or a git URL of hipsight}"
        # The environment's own Python must not hide the one that the measured command uses.
        mkdir "$tools/only"
        ln -s ../bin/hipsight "$tools/only"
        PATH=$tools/only:$PATH
      fi

# Set HIPSIGHT_COMMAND, and HIPSIGHT_BUILD and HIPSIGHT_FLAGS if you need them.
.hipsight-gate:
  extends: .hipsight
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - |
      results=$(mktemp -d)
      eval "set -- ${HIPSIGHT_FLAGS:-}"
      # Status 1 is a failed case, which the report is to show.
      hipsight run --results "$results" --no-site --git "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --git HEAD \
        ${HIPSIGHT_BUILD:+--build "$HIPSIGHT_BUILD"} "$@" -- sh -c "${HIPSIGHT_COMMAND:?}" || status=$?
      [ "${status:-0}" -le 1 ] || exit "$status"
      hipsight diff --results "$results" latest --format html -o hipsight-report.html
      hipsight diff --results "$results" latest --format junit -o hipsight.xml --fail-on-regression
  artifacts:
    when: always
    expose_as: hipsight report
    paths: [hipsight-report.html]
    reports:
      junit: hipsight.xml

# HIPSIGHT_RESULTS must outlast the job, in the repository or on the runner.
.hipsight-site:
  extends: .hipsight
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    HIPSIGHT_RESULTS: results
  script:
    - hipsight site --results "$HIPSIGHT_RESULTS" --out public
  pages: true
  artifacts:
    paths: [public]
