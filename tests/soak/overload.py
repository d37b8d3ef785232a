"""Ten times more live streams than one engine thread can carry; then all but two end, and those must recover."""

import json
import subprocess
import tempfile
from collections import Counter

OVERLOADED, AFTERWARDS, SURVIVORS = 40, 20, 2  # seconds, seconds, streams


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True)


def stream(index, model):
    seconds = OVERLOADED + (AFTERWARDS if index < SURVIVORS else 0)
    return (
        f"audiotestsrc is-live=true samplesperbuffer=1600 num-buffers={10 * seconds} ! audio/x-raw,rate=16000"
        f" ! sedbin name=s{index} model={model} threads=1 threshold=1 status-interval=1 location=- format=jsonl "
    )


with tempfile.TemporaryDirectory() as model:
    run("sedlab", "train", "paper/scratch", "--output", model, "--set", "training.epochs=0")
    timing = json.loads(run("engine-bench", model, "--benchmark_filter=many", "--benchmark_format=json").stdout)
    count = round(10 * 1000 / timing["benchmarks"][0]["ms_per_s"])
    result = run("gst-launch-1.0", *"".join(stream(i, model) for i in range(count)).split())

output = result.stdout + result.stderr
reports = [json.loads(line[line.index("{") :]) for line in result.stdout.splitlines() if '{"type":"status"' in line]
skipped = {report["stream"]: report["skipped"] for report in reports}
warnings = Counter(line.split("SedBin:")[1].split("/")[0] for line in output.splitlines() if "too slow" in line)
lag, last = max(report["lag"] for report in reports), [report for report in reports if report["stream"] == "s0"][-20:]
print(
    f"{count} streams for {OVERLOADED} s: lag at most {lag:.1f} s; {min(skipped.values()):.1f} to"
    f" {max(skipped.values()):.1f} s skipped each; at most {max(warnings.values())} warnings each;"
    f" afterwards a lag of {max(report['lag'] for report in last):.2f} s"
)
assert len(skipped) == count and all(report["state"] == "listening" for report in reports)
assert lag < 5
# Streams take turns, but a turn scores whatever has come since the last skip, which is a matter of chance.
assert min(skipped.values()) > max(skipped.values()) / 2
assert max(warnings.values()) <= OVERLOADED / 10 + 1
assert last[0]["skipped"] == last[-1]["skipped"] and last[-1]["lag"] < 1
