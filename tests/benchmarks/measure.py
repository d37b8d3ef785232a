"""What the parts of the benchmark share."""

import json
import os
import statistics
import subprocess
import time
import wave
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import seeded

RATE = 16000


@dataclass
class Usage:
    wall: float
    cpu: float
    megabytes: float


def run(*command: object) -> Usage:
    """Through time(1), since a child of this large process would inherit its peak memory."""
    start = time.monotonic()
    result = subprocess.run(["time", "-f", "%U %S %M", *map(str, command)], capture_output=True, text=True, check=True)
    user, system, kilobytes = map(float, result.stderr.splitlines()[-1].split())
    return Usage(time.monotonic() - start, user + system, kilobytes / 1000)


def compare(work: str, ours: float, peer: float) -> None:
    print(f"{work:<58} {ours:8.2f} ms/s, peer {peer:8.2f} ms/s: {peer / ours:5.2f}x", flush=True)


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def median_cpu(work: Callable[[], object], times: int) -> float:
    """After one call to warm up."""
    work()
    timings = []
    for _ in range(times):
        start = time.process_time()
        work()
        timings.append(time.process_time() - start)
    return statistics.median(timings)


def engine_bench(model: object, names: str) -> dict[str, dict[str, float]]:
    options = [f"--benchmark_filter={names}", "--benchmark_format=json", "--benchmark_repetitions=3"]
    results = json.loads(output_of("engine-bench", model, *options))["benchmarks"]
    return {r["name"].split("/")[0]: r for r in results if r.get("aggregate_name") == "median"}


def untrained(recipe: str, folder: Path, *options: str) -> Path:
    output_of("sedlab", "train", recipe, "--output", folder, "--set", "training.epochs=0", *options)
    return folder


def write_wav(path: Path, seconds: float, shift: int = 0) -> Path:
    piece = (np.roll(seeded.audio(int(min(seconds, 60) * RATE)), shift * 7001) * 32767).astype("<i2").tobytes()
    os.makedirs(path.parent, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for _ in range(max(1, round(seconds / 60))):
            file.writeframes(piece)
    return path
