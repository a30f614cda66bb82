# What .ci/run cannot do on one Linux machine: runs the released binaries, and a build from source,
# on each platform that the tarball names.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  pack:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/pack
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: looptrace-*.tgz

  native:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
        node: [20, 22, 24, 26]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/download-artifact@v5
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
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: tarball
      # JavaScript actions do not run in an Alpine container on arm64.
      - name: Test the released binary
        run: >
          docker run --rm --volume "$PWD:/looptrace" --workdir /looptrace
          node:${{ matrix.node }}-alpine
          sh -c 'apk add bash build-base && .ci/test-tarball looptrace-*.tgz'
