# Publishes the plugins under manifests/, and their catalog, to GHCR when a change is merged.
#
# Set up once: run `openclaw keygen release`, store release.key as the secret OPENCLAW_SIGNING_KEY
# and its password, if any, as OPENCLAW_SIGNING_PASSWORD, and give release.pub to your users.
name: publish

on:
  push:
    branches: [main]
    paths: ["manifests/**"]
  workflow_dispatch:

permissions:
  contents: read
  packages: write

# Two runs at once could each replace the other's catalog.
concurrency:
  group: publish
  cancel-in-progress: false

jobs:
  publish:
    if: github.ref == 'refs/heads/main'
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
      - name: Build openclaw
        run: go install ./cmd/openclaw
      - name: Log in to GHCR
        env:
          TOKEN: ${{ github.token }}
        run: printenv TOKEN | openclaw login ghcr.io --username "$GITHUB_ACTOR" --password-stdin
      - name: Publish the catalog
        env:
          SIGNING_KEY: ${{ secrets.OPENCLAW_SIGNING_KEY }}
          COSIGN_PASSWORD: ${{ secrets.OPENCLAW_SIGNING_PASSWORD }}
        run: |
          [[ -n $SIGNING_KEY ]] || { echo "::error::store release.key as the secret OPENCLAW_SIGNING_KEY"; exit 1; }
          openclaw catalog publish manifests "ghcr.io/${GITHUB_REPOSITORY,,}" --key env://SIGNING_KEY
