"""Whole processes beside YAMNet's inference in LiteRT."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import seeded
from ai_edge_litert.interpreter import Interpreter
from measure import RATE, compare, median_cpu, output_of, run, write_wav

PACED_SECONDS = 30


def open_yamnet() -> Interpreter:
    output_of("sedlab", "pull", "audioset")
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "gst-sed"
    places = [*map(Path, os.environ["SED_MODEL_PATH"].split(":")), cache]
    net = Interpreter(str(next(file for place in places for file in place.glob("*yamnet.tflite"))), num_threads=1)
    net.allocate_tensors()
    net.set_tensor(net.get_input_details()[0]["index"], seeded.audio(15600).astype(np.float32))
    return net


def yamnet(folder: Path) -> None:
    window_ms = 1000 * median_cpu(open_yamnet().invoke, 300)
    for i in range(32):
        write_wav(folder / f"audio/{i}.wav", 300, i)
    for model, peer_hop in (("default", 0.24), ("small", 0.975)):
        usage = run("gst-sed", "--model", model, "--live", "--threads", 1, "--jobs", 32, folder / "audio")
        compare(f"{model}, 32 streams, whole process; YAMNet each {peer_hop} s", usage.cpu / 9.6, window_ms / peer_hop)


def cpu_ms(process: subprocess.Popen) -> float:
    threads = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e6


def paced(feeds: list[tuple[list[str], bytes]], each_hop: Callable[[], None] = lambda: None) -> list[float]:
    """The ms/s of commands that take turns to get 20 ms of floats in real time, after 20 s at once."""
    lead, piece = 4 * 20 * RATE, 4 * RATE // 50
    with ExitStack() as stack:
        children = [stack.enter_context(subprocess.Popen(c, stdin=subprocess.PIPE, bufsize=0)) for c, _ in feeds]
        pipes = [(child.stdin, data) for child, (_, data) in zip(children, feeds, strict=True) if child.stdin]
        for pipe, data in pipes:
            pipe.write(data[:lead])  # returns once the pipeline runs
        time.sleep(1)
        before, start = [cpu_ms(child) for child in children], time.monotonic()
        for turn in range(50 * PACED_SECONDS * len(pipes)):
            time.sleep(max(0, start + turn / 50 / len(pipes) - time.monotonic()))
            step, which = divmod(turn, len(pipes))
            pipe, data = pipes[which]
            pipe.write(data[lead + step * piece : lead + (step + 1) * piece])
            if which == 0 and step % 12 == 0:
                each_hop()
        return [(cpu_ms(child) - first) / PACED_SECONDS for child, first in zip(children, before, strict=True)]


def realtime(_folder: Path) -> None:
    """One stream through a pipe, beside a pipeline that only receives it."""
    net, calls = open_yamnet(), []

    def call_peer() -> None:
        begin = time.thread_time()
        net.invoke()
        calls.append(1000 * (time.thread_time() - begin))

    source = f"gst-launch-1.0 -q fdsrc ! rawaudioparse pcm-format=f32le sample-rate={RATE} num-channels=1 !".split()
    length = (20 + PACED_SECONDS) * RATE
    lively, quiet = seeded.audio(length).tobytes(), (seeded.noise("room", length) / 1000).tobytes()
    feeds = [([*source, "fakesink"], lively), ([*source, "sedbin"], lively), ([*source, "sedbin"], quiet)]
    floor, whole, resting = paced(feeds, call_peer)
    peer = sum(calls) / PACED_SECONDS
    print(f"The pipeline takes {floor:.1f} ms/s without a detector, and {whole:.1f} with default")
    compare("What default adds; YAMNet called each 0.24 s", whole - floor, peer)
    compare("The same in a quiet room", resting - floor, peer)
