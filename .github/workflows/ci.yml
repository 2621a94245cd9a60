name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Debian, where .ci/run can install Chromium
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  # The tests that `make test-windows` runs under Wine, on the real systems.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false # the samples are compared as stored
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install -c constraints.txt -e ".[train]" pytest pytest-timeout pytest-xdist hypothesis pandas
      - run: cubist evaluate greedy random --games 128 --workers 2
      - run: python -m pytest --numprocesses 2 tests/{envs,solo,players,bots,play,arena,formats,learning,releases}
