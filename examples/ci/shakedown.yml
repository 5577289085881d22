# Copy to .github/workflows/. It runs one study on a pull request and on the branch that it merges into, and puts the
# difference in the job summary. It expects shakedown among the project's devDependencies.
name: Shakedown

on: pull_request

permissions:
  contents: read

concurrency:
  group: shakedown-${{ github.ref }}
  cancel-in-progress: true

env:
  STUDY: study.yaml

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with: { path: change, persist-credentials: false }
      - uses: actions/checkout@v4
        with: { path: base, ref: "${{ github.event.pull_request.base.sha }}", persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 22 }

      - name: Install
        run: |
          npm ci --prefix change
          npm ci --prefix base
          echo "$PWD/change/node_modules/.bin" >> "$GITHUB_PATH"

      # Both run on this machine, one after the other, from the same file and seed, so that only the code differs.
      - name: Run the study on both
        run: |
          mkdir -p results
          install -D -m 644 "change/$STUDY" "base/$STUDY"
          for side in base change; do
            # Whatever the outcome, there is a report. The steps below decide whether the job fails.
            shakedown run "$side/$STUDY" --seed 1 --output agent > "results/$side.report.json" || true
            run=$(node -p "require('./results/$side.report.json').run_id")
            shakedown export "$run" > "results/$side.json"
            shakedown report "$run" --format html > "results/$side.html"
          done

      # Exits 1 if the change is worse beyond noise, and 15 if the two cannot be compared.
      - name: Compare
        run: |
          shakedown compare results/base.json results/change.json \
            --labels "$GITHUB_BASE_REF,this change" --format markdown >> "$GITHUB_STEP_SUMMARY"

      # Leave this step out to fail on regressions only.
      - name: Require a pass
        run: |
          node -e "
            const { outcome, verdict, exit_code } = require('./results/change.report.json');
            console.log(outcome + ': ' + verdict);
            process.exitCode = exit_code;"

      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: shakedown, path: results }
