"""Whole processes beside YAMNet's inference in LiteRT."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
import seeded
from ai_edge_litert.interpreter import Interpreter
from measure import RATE, compare, median_cpu, output_of, run, write_wav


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


def realtime(_folder: Path) -> None:
    """One stream through a pipe in pieces of 20 ms, beside a pipeline that only receives it."""
    seconds, piece = 60, RATE // 50
    net = open_yamnet()
    hot = 1000 * median_cpu(net.invoke, 300) / 0.24
    source = f"gst-launch-1.0 -q fdsrc ! rawaudioparse pcm-format=f32le sample-rate={RATE} num-channels=1 !".split()
    audio = seeded.audio(seconds * RATE).astype("<f4")
    with (
        subprocess.Popen([*source, "sedbin"], stdin=subprocess.PIPE, bufsize=0) as ours,
        subprocess.Popen([*source, "fakesink"], stdin=subprocess.PIPE, bufsize=0) as bare,
    ):
        pipes = [process.stdin for process in (ours, bare) if process.stdin]
        for pipe in pipes:
            pipe.write(audio[: 20 * RATE].tobytes())  # returns once the pipeline runs
        time.sleep(1)
        before, start, paced = (cpu_ms(ours), cpu_ms(bare)), time.monotonic(), 0.0
        for turn in range(2 * len(audio) // piece):
            time.sleep(max(0, start + turn / 100 - time.monotonic()))
            pipes[turn % 2].write(audio[turn // 2 * piece :][:piece].tobytes())
            if turn % 24 == 0:
                begin = time.thread_time()
                net.invoke()
                paced += 1000 * (time.thread_time() - begin) / seconds
        whole, floor = (cpu_ms(ours) - before[0]) / seconds, (cpu_ms(bare) - before[1]) / seconds
    compare("default, whole process; YAMNet without a pause", whole, hot)
    compare("The pipeline without a detector; the same", floor, hot)
    compare("What default adds to that; YAMNet called each 0.24 s", whole - floor, paced)
