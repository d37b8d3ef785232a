#!/usr/bin/env bash
# usage: sanitize.sh BUILD [GOOGLETEST OPTIONS]. Runs the suites of a sanitized build, with GStreamer's leak tracer.
set -euo pipefail
root=$(dirname "$(dirname "$0")")
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
export ASAN_OPTIONS=fast_unwind_on_malloc=0:malloc_context_size=100 # or a stack would end in GLib
export LSAN_OPTIONS=suppressions=$root/tests/support/leaks.supp:print_suppressions=0
# GLib, GStreamer and LibTorch are not instrumented, so what they do through libc is not judged.
export TSAN_OPTIONS=ignore_noninstrumented_modules=1
# Only a sanitized program can load the plugin, so the suites scan it themselves. The others are scanned here.
export GST_REGISTRY=$1/sanitized-registry.bin
GST_PLUGIN_PATH='' gst-inspect-1.0 --exists filesrc
export G_SLICE=always-malloc GST_REGISTRY_FORK=no
# The tracer's warning about leaks is fatal in the tests.
export GST_TRACERS=leaks
exec "$root/scripts/test.sh" "$@"
