# A workflow that uses both actions. In another repository, write OWNER/hipsight/integrations/...@REF
# for ./integrations/..., and give the labels of your runner with a GPU.
name: Performance
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: ./integrations/github/gate
        with:
          build: make
          command: ./bench --steps 100

  site:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
      - uses: ./integrations/github/site
      - uses: actions/deploy-pages@v4
