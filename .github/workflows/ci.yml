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
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          cache-dependency-path: |
            go.sum
            tools/go.sum
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
          cache-dependency-path: tools/package-lock.json

      # The runner's user is not root, so the browser keeps its sandbox, and Ubuntu
      # denies that its user namespaces.
      - name: Let Chrome make its sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # It finds the runner's Chrome, and installs Redis and Xvfb with sudo.
      - run: .ci/run
