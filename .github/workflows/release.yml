# A tag such as v0.1.0 builds every package, tries each on its own system, and only then publishes.
#
# The repository needs three things: PyPI must trust this workflow, the secret VSCE_PAT must hold a token of the
# VS Code Marketplace, and Pages must be served from Actions, with tags allowed to deploy.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - name: The tag is the crate's version
        run: test "v$(cargo pkgid | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: cargo test --locked
      - run: scripts/release
      - name: Try the playground, which takes the checkout in which it was built
        run: scripts/check-release.py dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, windows-latest, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: python scripts/check-release.py dist

  downloads:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}

  pypi:
    needs: try
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: mkdir wheels && mv ./*.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels

  marketplace:
    needs: try
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: npm ci && npx vsce publish --packagePath ../../dist/*.vsix
        working-directory: editors/vscode
        env:
          VSCE_PAT: ${{ secrets.VSCE_PAT }}

  playground:
    needs: try
    runs-on: ubuntu-24.04
    environment: github-pages
    permissions:
      id-token: write
      pages: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: unzip -q ./*-playground.zip && mv ./*-playground site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - uses: actions/deploy-pages@v4
