name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Lint and every test. The rig needs Debian's packages, and namespaces.
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: node:20-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # On each platform: the tests that need no rig, the release files, and an install from them.
  platform:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          # The addon needs the glibc that it was built with, so Linux builds on an old one.
          - { platform: linux-x64, runner: ubuntu-24.04, image: 'rust:1-bookworm' }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, image: 'rust:1-bookworm' }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2022 }
          - { platform: win32-arm64, runner: windows-11-arm }
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: rustup update --no-self-update stable && rustup default stable
      - if: runner.os == 'Windows'
        run: choco install innosetup --yes --no-progress
      - run: npm ci
      - run: npm run build
      - run: cargo test --locked --manifest-path rust-runner/Cargo.toml --package cw-mask
      - run: npm run test:only -- test/classify/http.test.ts test/policy/decide.test.ts
      - run: npm run release -- package
      - run: npm run release -- index
      - name: Install with install.sh
        if: runner.os != 'Windows'
        run: |
          sh release/install.sh release/*.tgz --prefix "$RUNNER_TEMP/prefix"
          echo "$RUNNER_TEMP/prefix/bin" >> "$GITHUB_PATH"
      - name: Install with install.ps1
        if: runner.os == 'Windows'
        shell: powershell
        run: |
          release/install.ps1 (Get-Item release/*.tgz).FullName -Prefix "$env:RUNNER_TEMP/prefix"
          Add-Content $env:GITHUB_PATH "$env:RUNNER_TEMP/prefix/bin"
      - name: Take the tour, harden git, run it, and uninstall
        if: runner.os != 'Windows'
        run: |
          cw try
          echo 'a passphrase for this job' | cw unlock --stdin
          cw harden git
          ~/.cmdwarden/bin/git --version
          cw uninstall --yes
      - name: The same in PowerShell
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          cw try
          'a passphrase for this job' | cw unlock --stdin
          cw harden git
          & "$HOME/.cmdwarden/bin/git" --version
          cw uninstall --yes
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: release/cmdwarden*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [linux, platform]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: The tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: npm ci --ignore-scripts
      - uses: actions/download-artifact@v7
        with:
          path: release
          merge-multiple: true
      - run: npm run release -- index --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/*
        env:
          GH_TOKEN: ${{ github.token }}
