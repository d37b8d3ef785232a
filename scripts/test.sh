#!/usr/bin/env bash
# usage: test.sh BUILD [GOOGLETEST OPTIONS]. Runs every suite, and ends with the totals.
set -uo pipefail
build=$1
shift
root=$(dirname "$(dirname "$0")")
export SED_MODEL_PATH=$SED_MODEL_PATH:$root/../shared/peers
export OMP_WAIT_POLICY=passive # spinning threads crawl on a busy machine

log=$(mktemp)
trap 'rm -f "$log"' EXIT
passed=0 failed=0 skipped=0
for suite in "$build"/tests/*-tests; do
  echo "== $(basename "$suite")"
  timeout "${SED_TEST_TIMEOUT:-1200}" "$suite" --gtest_brief=1 "$@" 2>&1 | tee "$log" | grep -v -E '^[0-9]+ passed'
  status=${PIPESTATUS[0]}
  read -r suite_passed _ suite_failed _ suite_skipped _ < <(grep -E '^[0-9]+ passed' "$log" || echo "0 . 0 . 0")
  # A crash, or a sanitizer's report, is a failure that the suite did not count.
  [ "$status" = 0 ] || [ "$suite_failed" != 0 ] || suite_failed=1
  passed=$((passed + suite_passed)) failed=$((failed + suite_failed)) skipped=$((skipped + suite_skipped))
done
[ $skipped = 0 ] || echo "$skipped skipped, for the reasons above"
echo "$passed passed, $failed failed"
[ $failed = 0 ] && [ $passed -gt 0 ]
