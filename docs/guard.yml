name: pgcliff
on: pull_request

permissions:
  contents: read
  security-events: write

jobs:
  cliffs:
    runs-on: ubuntu-latest
    env:
      SCHEMA: db/migrations
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
      - name: Install pgcliff
        env:
          REPOSITORY: ${{ vars.PGCLIFF_REPOSITORY }}
        run: cargo install --locked --git "$REPOSITORY" pgcliff
      - name: Compare with the base branch
        run: |
          pgcliff import ".base/$SCHEMA" --json > baseline.json
          guard=(import "$SCHEMA" --baseline baseline.json)
          if [ -f pgcliff.toml ]; then guard+=(--accept pgcliff.toml); fi
          pgcliff "${guard[@]}" --format sarif > report.sarif
          pgcliff "${guard[@]}" --format markdown | tee report.md >> "$GITHUB_STEP_SUMMARY"
          pgcliff "${guard[@]}" --fail-on warning
      - name: Pin the findings to their lines
        if: ${{ !cancelled() && hashFiles('report.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: report.sarif
          category: pgcliff
