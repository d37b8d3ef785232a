"""Time and memory of each interface as the input grows, and how many live streams the machine holds."""

import json
import os
import shlex
import subprocess
import time
from pathlib import Path

from measure import RATE, Usage, output_of, run, write_wav


def show(what: str, usage: Usage) -> None:
    print(f"{what:<34} {usage.wall:8.2f} s, CPU {usage.cpu:8.2f} s, {usage.megabytes:6.0f} MB", flush=True)


def scaling(folder: Path) -> None:
    for name, seconds in (("1 s", 1), ("1 h", 3600), ("10 h", 36000)):
        wav = write_wav(folder / "a.wav", seconds)
        (folder / "truth.tsv").write_text("filename\tonset\toffset\tevent_label\na.wav\t0\t0.5\tDog\n")
        (folder / "durations.tsv").write_text(f"filename\tduration\na.wav\t{seconds}\n")
        tables = ["--truth", folder / "truth.tsv", "--durations", folder / "durations.tsv"]
        show(f"library, live hop, {name}", run("sh", "-c", f"head -c {4 * RATE * seconds} /dev/zero | example-library"))
        show(
            f"elements, live hop, {name}",
            run(*shlex.split(f"gst-launch-1.0 filesrc location={wav} ! wavparse ! sedbin")),
        )
        show(f"gst-sed, {name}", run("gst-sed", wav))
        show(f"sedlab score, {name}", run("sedlab", "score", *tables, "--model", "default", "--audio", folder))
    short = write_wav(folder / "many/0.wav", 2)
    for i in range(1, 10000):
        os.link(short, folder / f"many/{i}.wav")
    show("gst-sed, 10,000 files of 2 s", run("gst-sed", folder / "many"))

    first = json.loads(output_of("engine-bench", "--benchmark_filter=first", "--benchmark_format=json"))["benchmarks"][
        0
    ]
    print(f"The first hop takes as long as {first['later_hops']:.1f} later ones")
    wav = write_wav(folder / "a.wav", 60)
    one, many = (run("gst-sed", "--live", "--threads", 1, "--jobs", n, *[wav] * n).megabytes for n in (1, 101))
    print(f"One live stream takes {one:.0f} MB, and each further one {(many - one) / 100:.2f} MB")


def holds(streams: int, seconds: int) -> bool:
    """Whether so many real-time sources, in buffers of 20 ms, are all scored in time with nothing skipped."""
    stream = (
        f"audiotestsrc is-live=true wave=sine-table samplesperbuffer=320 num-buffers={50 * seconds}"
        " ! audio/x-raw,rate=16000,channels=1,format=S16LE"
        " ! sedbin location=- format=jsonl status-interval=1000000000 post-messages=false "
    )
    arrivals = []
    with subprocess.Popen(["gst-launch-1.0", "-q", *(stream * streams).split()], stdout=subprocess.PIPE) as child:
        for line in child.stdout or []:
            arrivals.append(time.monotonic())
            if json.loads(line).get("skipped", 0) > 0:
                child.kill()
                break
    # Test sources that are starved of CPU fall behind instead of losing audio.
    held = child.returncode == 0 and arrivals[-1] - arrivals[0] < seconds + 2
    print(f"{streams} streams for {seconds} s: {'held' if held else 'not held'}", flush=True)
    return held


def capacity(_folder: Path) -> None:
    held, lost = 0, 800 * len(os.sched_getaffinity(0))
    while lost - held > 50:
        middle = (held + lost) // 2
        held, lost = (middle, lost) if holds(middle, 12) else (held, middle)
    while not holds(held, 300):
        held = held * 9 // 10
    print(f"{len(os.sched_getaffinity(0))} cores hold {held} live streams of default for five minutes")
