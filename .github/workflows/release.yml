# Builds the `bactrian` binary for a version tag, and attaches it to a draft release: alone, in a wheel and in an npm package.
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
        # The Linux wheels name the version of glibc that Ubuntu 22.04 has.
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu, wheel: manylinux_2_35_x86_64, npm: linux-x64 }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu, wheel: manylinux_2_35_aarch64, npm: linux-arm64 }
          - { os: macos-latest, target: aarch64-apple-darwin, wheel: macosx_11_0_arm64, npm: darwin-arm64 }
          - { os: macos-latest, target: x86_64-apple-darwin, wheel: macosx_10_12_x86_64, npm: darwin-x64 }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      WHEEL_PLATFORM: ${{ matrix.wheel }}
      NPM_PLATFORM: ${{ matrix.npm }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install stable --profile minimal --target "$TARGET"
      - run: cargo +stable build --release --locked --package bactrian-cli --target "$TARGET"
      - name: Try the binary
        if: matrix.target != 'x86_64-apple-darwin'
        run: ./target/"$TARGET"/release/bactrian demo --worst-case
      - name: Pack it
        run: |
          tar -czf "bactrian-$TARGET.tar.gz" README.md LICENSE-APACHE LICENSE-MIT -C "target/$TARGET/release" bactrian
          packages/python/build_wheel.py "target/$TARGET/release/bactrian" . --platform "$WHEEL_PLATFORM"
          npm ci --ignore-scripts --prefix packages/typescript
          packages/typescript/build-package.js "target/$TARGET/release/bactrian" . --platform "$NPM_PLATFORM"
          shasum -a 256 bactrian-*.tar.gz bactrian-*.whl bactrian-*.tgz > "bactrian-$TARGET.sha256"
      - name: Try the packages
        if: matrix.target != 'x86_64-apple-darwin'
        run: .ci/try-packages bactrian-*.whl bactrian-*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: bactrian-*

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
