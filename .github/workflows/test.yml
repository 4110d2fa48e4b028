name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The host's tests need root, and Debian's builds of Chromium and systemd.
    container:
      image: node:20-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # make compat builds the releases from history
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: apt-get update -qq && apt-get install -y -qq bzip2
      - uses: mamba-org/setup-micromamba@v3
      - run: git config --global --add safe.directory "$PWD"
      - run: make noise-vectors
      - run: .ci/run
        env:
          NOISE_VECTORS: .cache/noise-vectors
          RACE: 1

  # .ci/run tries only a sample of them.
  mutants:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make mutants

  # Without TLA2TOOLS, .ci/run only checks that the models' results are fresh. This job runs TLC.
  tla:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - run: make tla
