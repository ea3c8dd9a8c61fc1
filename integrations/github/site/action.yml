name: hipsight site
description: Renders the stored runs as a site, and uploads it for GitHub Pages.

inputs:
  results:
    description: The folder of stored runs. It must outlast the job, in the repository or on the runner.
    default: results
  package:
    description: What pip installs if hipsight is not on the PATH. By default, this action's own source.
    default: ""

runs:
  using: composite
  steps:
    - name: Install hipsight
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
      run: '"$GITHUB_ACTION_PATH/../install"'
    - name: Render the site
      shell: bash
      env:
        RESULTS: ${{ inputs.results }}
      run: |
        hipsight site --results "$RESULTS" --out "$RUNNER_TEMP/hipsight-site"
        # An open problem is news for the site, and no reason to hold it back.
        hipsight check --results "$RESULTS" --format markdown >>"$GITHUB_STEP_SUMMARY" || true
    - name: Upload the site
      uses: actions/upload-pages-artifact@v3
      with:
        path: ${{ runner.temp }}/hipsight-site
