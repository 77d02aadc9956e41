# Builds the `bactrian` binary for a version tag, and attaches it to a draft release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal --target "$TARGET"
      - run: cargo +stable build --release --locked --package bactrian-cli --target "$TARGET"
      - name: Try the binary
        if: matrix.target != 'x86_64-apple-darwin'
        run: ./target/"$TARGET"/release/bactrian demo --worst-case
      - name: Pack it
        run: |
          tar -czf "bactrian-$TARGET.tar.gz" README.md LICENSE-APACHE LICENSE-MIT -C "target/$TARGET/release" bactrian
          shasum -a 256 "bactrian-$TARGET.tar.gz" > "bactrian-$TARGET.sha256"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: bactrian-${{ matrix.target }}.*

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" bactrian-*
        env:
          GH_TOKEN: ${{ github.token }}
