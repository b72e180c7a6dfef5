name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-24.04
    # The Debian release of the Dockerfile, so that the tests get the browser that the image ships.
    container:
      image: golang:1.26-trixie
      options: --init # reaps the processes that a killed browser leaves behind
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: |
            /go/pkg/mod
            /root/.cache/go-build
          key: go-${{ hashFiles('go.sum', 'tools/go.sum') }}
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
          cache-dependency-path: tools/package-lock.json

      # The checkout belongs to the runner's user, and go build asks git for the version.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends python3-venv

      # It installs both of Debian's browsers, Redis, Tesseract and Xvfb.
      - run: .ci/run
