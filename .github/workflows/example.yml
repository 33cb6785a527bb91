# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
name: The action, on each kind of runner
on: workflow_dispatch

jobs:
  debian:
    runs-on: ubuntu-latest
    container: debian:13
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/vm
        with:
          run: scripts/demo

  ubuntu:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/vm
        with:
          nodes: 3
          options: --timeout 900
          run: bash tests/vm/nodes.sh
