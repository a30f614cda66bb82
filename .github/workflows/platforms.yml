# What .ci/run cannot do on one Linux machine: runs the released binaries, and a build from source,
# on each platform that the tarball names, and each day on Nodes that did not exist the day before.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * *"

permissions:
  contents: read

jobs:
  pack:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v3
      - run: .ci/pack
      - uses: actions/upload-artifact@v7
        with:
          name: tarball
          path: looptrace-*.tgz

  native:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      # Ubuntu's own GCC is too old for C23.
      - uses: mamba-org/setup-micromamba@v3
        if: runner.os == 'Linux'
      - name: Install GCC 16
        if: runner.os == 'Linux'
        run: |
          source .ci/tools
          need_conda gcc gcc=16 gxx=16
          echo "$TOOLS/gcc/bin" >>"$GITHUB_PATH"
      - uses: actions/download-artifact@v8
        with:
          name: tarball
      - name: Test the released binary
        run: .ci/test-tarball looptrace-*.tgz
      - name: Test a build from source
        run: npm install && npm test

  musl:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: tarball
      # JavaScript actions do not run in an Alpine container on arm64.
      - name: Test the released binary
        run: >
          docker run --rm --volume "$PWD:/looptrace" --workdir /looptrace
          node:26-alpine
          sh -c 'apk add bash build-base && .ci/test-tarball looptrace-*.tgz'

  # A release of Node can change an internal that the probes rely on. This finds out before users do.
  newest:
    if: github.event_name == 'schedule'
    strategy:
      fail-fast: false
      matrix:
        node: [26, latest, nightly]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - name: Choose the version
        id: choose
        env:
          WANTED: ${{ matrix.node }}
        run: |
          if [ "$WANTED" = nightly ]; then
            WANTED=$(curl --fail --silent https://nodejs.org/download/nightly/index.json |
              jq --raw-output '[.[] | select(.files | index("linux-x64"))][0].version')
          fi
          echo "version=$WANTED" >>"$GITHUB_OUTPUT"
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ steps.choose.outputs.version }}
          check-latest: true
      - uses: mamba-org/setup-micromamba@v3
      - name: Install GCC 16
        run: |
          source .ci/tools
          need_conda gcc gcc=16 gxx=16
          echo "$TOOLS/gcc/bin" >>"$GITHUB_PATH"
      - run: npm install
      - run: node lib/cli/main.js doctor
      - run: npm test
