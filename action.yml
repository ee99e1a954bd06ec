name: crawlbrake
description: Check what a web server's config tells search crawlers when its rate limits are full
inputs:
  config:
    description: The configs to check, one path on each line
    required: true
  flags:
    description: More flags of "crawlbrake check", one on each line, as in --baseline=baseline.json
    default: ""
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - shell: bash
      # The inputs come as variables, so the shell never reads them as code.
      env:
        CONFIG: ${{ inputs.config }}
        FLAGS: ${{ inputs.flags }}
      run: |
        configs=()
        flags=()
        while read -r line; do [ -z "$line" ] || configs+=("$line"); done <<< "$CONFIG"
        while read -r line; do [ -z "$line" ] || flags+=("$line"); done <<< "$FLAGS"
        if [ "${#configs[@]}" = 0 ]; then
          echo "::error::The input config names no file."
          exit 2
        fi
        go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/crawlbrake" ./cmd/crawlbrake
        "$RUNNER_TEMP/crawlbrake" check --format github "${flags[@]}" -- "${configs[@]}"
