name: padscan check
description: Gates on the struct and class layouts in a binary, and on a library's ABI, with a cached padscan
inputs:
  arguments:
    description: What follows `padscan check`, split at spaces, such as `build/app --baseline layouts.json`
    required: true
  abi:
    description: The last release of the library, or a baseline of it. The job fails if a program built against it could break
    required: false
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock src templates -type f | LC_ALL=C sort | xargs cat | git hash-object --stdin)
        # A binary that was built against a new C library does not start on an old one.
        libc=$(getconf GNU_LIBC_VERSION 2>/dev/null || sw_vers -productVersion 2>/dev/null || echo other)
        echo "key=padscan-$RUNNER_OS-$RUNNER_ARCH-${libc// /-}-$hash" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/padscan
        key: ${{ steps.source.outputs.key }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        TAG: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/packaging/install" "$RUNNER_TEMP/padscan" "$REPOSITORY" "$TAG"'
    # Saved before the check, since a failed job saves no cache at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/padscan
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        ABI: ${{ inputs.abi }}
      run: |
        read -ra arguments <<<"${ARGUMENTS//$'\n'/ }"
        "$RUNNER_TEMP/padscan/bin/padscan" check "${arguments[@]}" ${ABI:+"--abi=$ABI"} --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
