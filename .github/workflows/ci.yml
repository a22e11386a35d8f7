name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    container:
      # Ubuntu has neither the kernel of the NFS lab nor our release of clang-format.
      image: debian:12
      # In order: orphans are reaped, MPI has room, gdb and LeakSanitizer may attach, and
      # ThreadSanitizer may turn off address randomisation.
      options: --init --shm-size=1g --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    timeout-minutes: 60
    steps:
      # Without git, the checkout would be an archive, and lint would find no files.
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git procps
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2 # For actionlint.
      # The job is root, but the runner's user owns the workspace and $HOME. git would refuse the
      # first, and pip its cache in the second.
      - run: chown root:root "$GITHUB_WORKSPACE" "$HOME"
      - run: .ci/run

  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: dist
