name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    name: ${{ matrix.target }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    # The Mac runners' GPU is a virtual one, which Blender does not promise to run on.
    continue-on-error: ${{ matrix.os == 'macos-15' && matrix.target != 'core' && matrix.target != '5.3-no-gpu' }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04]
        target:
          - core
          - "5.3"
          - 5.3-opengl
          - "5.2"
          - "4.5"
          - 4.5-vulkan
          - "4.2"
          - versions
          - window-newest
          - window-newest-vulkan
          - window
        include:
          - { os: windows-2025, target: core }
          - { os: windows-2025, target: 5.3-no-gpu }
          - { os: macos-15, target: core }
          - { os: macos-15, target: 5.3-no-gpu }
          - { os: macos-15, target: "5.3" }
          - { os: macos-15, target: "4.2" }
    steps:
      - uses: actions/checkout@v4
      - name: Allow a Debian folder in a private namespace
        if: startsWith(matrix.target, 'window')
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update -qq
          sudo apt-get install -qq debian-archive-keyring
      - run: ./dev test "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: pictures-${{ matrix.os }}-${{ matrix.target }}
          path: out/*.png
          if-no-files-found: ignore
