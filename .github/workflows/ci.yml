name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - if: github.event_name == 'pull_request'
        run: .ci/run
      - if: github.event_name != 'pull_request'
        run: .ci/full

  # The integration tests need a Unix shell, so these systems build the program and use it once.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: cargo build --locked -p specrev
      - run: scripts/smoke-test target/debug/specrev
        shell: bash

  action:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          paths: examples/tool-loans
          changed: "false"
