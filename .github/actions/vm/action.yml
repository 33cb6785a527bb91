# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
name: Run with RDMA devices
description: Runs a script in a QEMU guest that has swroce devices and sees the job's files.

inputs:
  run:
    description: A bash script. It stops at the first command that fails, and so fails the step.
    required: true
  nodes:
    description: The number of hosts on one switch. By default there is one, with two devices.
    default: ''
  options:
    description: More options for scripts/vm, quoted as in a shell.
    default: ''

runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/swroce
        key: swroce-${{ github.job }}-${{ github.run_id }}
        restore-keys: swroce-${{ github.job }}-
    - shell: bash
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_NODES: ${{ inputs.nodes }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: '"$GITHUB_ACTION_PATH/run"'
