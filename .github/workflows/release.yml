# A tag such as v0.1.0 drafts a release with binaries, wheels, npm packages and checksums.
# A maintainer publishes the release, and uploads the packages to their registries.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@8fccf151e3ba8038c300f83b40c8fd1e94f9c5ce # v7.2.0
        with:
          node-version: 26
          package-manager-cache: false
      - name: Check that the tag matches the crate version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: cargo test --locked
      - run: .github/release/try-installs.sh

  build:
    strategy:
      matrix:
        include:
          # A static binary runs on glibc and on musl, so its wheel has both tags.
          - { target: x86_64-unknown-linux-musl, os: ubuntu-24.04, tags: --compatibility manylinux2014 musllinux_1_2 }
          - { target: aarch64-unknown-linux-musl, os: ubuntu-24.04-arm, tags: --compatibility manylinux2014 musllinux_1_2 }
          - { target: x86_64-apple-darwin, os: macos-15-intel }
          - { target: aarch64-apple-darwin, os: macos-15 }
          - { target: x86_64-pc-windows-msvc, os: windows-2025 }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      TAGS: ${{ matrix.tags }}
      CC_x86_64_unknown_linux_musl: musl-gcc
      CC_aarch64_unknown_linux_musl: musl-gcc
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - name: Build
        run: |
          rustup target add "$TARGET"
          read -ra tags <<<"$TAGS"
          pipx run 'maturin>=1.9,<2' build --release --locked --bindings bin --target "$TARGET" --out dist/release "${tags[@]}"
          binary=target/$TARGET/release/harness
          if [[ $RUNNER_OS == Windows ]]; then binary+=.exe; fi
          mkdir -p "dist/binaries/$TARGET"
          cp "$binary" "dist/binaries/$TARGET"
          HARNESS=$PWD/$binary examples/demo.sh
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
          path: dist
      - uses: actions/setup-node@8fccf151e3ba8038c300f83b40c8fd1e94f9c5ce # v7.2.0
        with:
          node-version: 26
          package-manager-cache: false
      - id: source
        run: GITHUB_ACTION_PATH=$PWD bash .github/action/key.sh
      - name: Build the packages and draft the release
        env:
          SOURCE_HASH: ${{ steps.source.outputs.source-hash }}
          GH_TOKEN: ${{ github.token }}
        run: |
          echo "$SOURCE_HASH" >dist/release/SOURCE
          python3 .github/release/package.py dist/binaries dist/release
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md dist/release/*
