# Reviews the plugins that a pull request changes, and then builds and tests them. It needs no secret and no
# write access, so it works for forks: findings become annotations and the job summary.
name: Review plugins

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      packages: read
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      # The tool is built from the base, before the pull request's files are on this machine.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: tool
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          check-latest: true
          cache-dependency-path: tool/go.sum
      - name: Build openclaw
        working-directory: tool
        run: go build -o "$RUNNER_TEMP/openclaw" ./cmd/openclaw

      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: change
          fetch-depth: 0
          persist-credentials: false
      - name: Log in, to check a changed lock
        continue-on-error: true
        env:
          TOKEN: ${{ github.token }}
        run: printenv TOKEN | "$RUNNER_TEMP/openclaw" login ghcr.io --username "$GITHUB_ACTOR" --password-stdin
      - name: Write the summary
        working-directory: change
        # The next step gives the verdict.
        run: |
          "$RUNNER_TEMP/openclaw" review --base "$BASE" manifests --format markdown >> "$GITHUB_STEP_SUMMARY" || true
      - name: Review
        working-directory: change
        run: |
          "$RUNNER_TEMP/openclaw" review --base "$BASE" manifests --format github

  # This job runs the pull request's code, so it has no secret.
  test:
    needs: review
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          check-latest: true
      - name: Test
        run: go test ./manifests/... ./sdk/...
      - name: Build each plugin, and check that it binds
        run: go run ./cmd/openclaw catalog publish manifests "oci:$RUNNER_TEMP/unpublished" --dry-run
