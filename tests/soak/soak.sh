#!/usr/bin/env bash
# The tests that take too long for every change. Run it through ./dev soak.
set -euo pipefail
here=$(dirname "$0")
long() {
  echo "== $3"
  SED_TEST_ROUNDS=$1 "$2" --gtest_brief=1 --gtest_filter="$3"
}
long 168 elements-tests 'Growth.*'
long 144 elements-tests '*Drifting*'
long 50 elements-tests '*Fuzzed*:*RandomInterruptions*'
long 50 library-tests '*Fuzzed*'
long 50 lab-tests '*Fuzzed*'
long 180 library-tests 'DefaultModel.HearsNothing*'
python "$here/python_host.py" before
python "$here/python_host.py" after
python "$here/overload.py"
