name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # .ci/services installs Debian's packages as root, and Ubuntu has no headless Chromium.
      image: debian:12
      # The crash tests need an init that reaps orphans. Ray and Chromium need shared memory.
      options: --init --shm-size 2g
    steps:
      - name: Install Python and a compiler
        env:
          DEBIAN_FRONTEND: noninteractive
        run: |
          apt-get update -q
          apt-get install -qy --no-install-recommends \
            build-essential bzip2 ca-certificates curl git python3-dev python3-venv

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - name: Fetch the test data
        env:
          TEST_DATA_URL: ${{ vars.TEST_DATA_URL }}
        run: |
          : "${TEST_DATA_URL:?Set this repository variable, as CONTRIBUTING.md describes.}"
          mkdir -p ../shared/data
          curl --fail --location --retry 3 --output "$RUNNER_TEMP/data.tar" "$TEST_DATA_URL"
          tar --extract --no-same-owner --file "$RUNNER_TEMP/data.tar" --directory ../shared/data

      - name: Run every check
        run: |
          git config --global --add safe.directory "$PWD"
          .ci/run
