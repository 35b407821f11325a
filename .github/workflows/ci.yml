name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - uses: actions/cache@v4
        with:
          path: ~/datasets
          key: datasets-${{ hashFiles('data_loaders/checksums.tsv') }}
      - name: Install
        run: make .venv/.installed-dev
      - name: Fetch the datasets that the cache lacks
        run: LMTL_DATA="$HOME/datasets" .venv/bin/lmtl fetch --all
      - name: Lint, check the results and test
        run: LMTL_MIRROR="$HOME/datasets" .ci/run
