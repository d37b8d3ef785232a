"""What each feature adds to a plain run, on small and large inputs."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import seeded
import soundfile
from litert import paced
from measure import RATE, output_of, run, write_wav

BUSY = ["--class", "Alarm_bell_ringing", "--hold", "0"]


def beeping(seconds: int) -> seeded.Floats:
    """An event every 2 s, so that messages never stop and clips hold all of the audio."""
    times = np.arange(seconds * RATE) / RATE
    beeps = np.sin(2 * np.pi * 2048 * times) * (times % 2 < 0.6) * (times % 0.15 < 0.075)
    return np.asarray(0.3 * beeps + 0.01 * seeded.noise("room", len(times)), np.float32)


@contextmanager
def broker() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as trial:
        port = trial.getsockname()[1]
    with subprocess.Popen(["/usr/sbin/mosquitto", "-p", str(port)], stderr=subprocess.DEVNULL) as server:
        time.sleep(0.5)
        try:
            yield f"mqtt://127.0.0.1:{port}"
        finally:
            server.terminate()


def on_files(folder: Path, minutes: int, mqtt: str) -> None:
    (folder / "recorder").mkdir(parents=True)
    minute = beeping(60)
    for i in range(minutes):
        soundfile.write(folder / f"recorder/20261214_{i // 60:02}{i % 60:02}00.wav", minute, RATE)
    print(output_of("gst-sed", *BUSY, folder / "recorder").count("onset"), f"events in {minutes} min")
    for name, options in {
        "plain": [],
        "--join": ["--join"],
        "--report": ["--report", folder / "report.html"],
        "--mqtt": ["--mqtt", mqtt],
        "--clips": ["--clips", folder / "clips"],
    }.items():
        print(f"gst-sed, {minutes} min, {name:<10} {run('gst-sed', *BUSY, *options, folder / 'recorder').cpu:6.2f} s")
    source = f"gst-launch-1.0 filesrc location={write_wav(folder / 'all.wav', 60 * minutes)} ! wavparse ! sedbin"
    for setting in ("attach-meta=false", "attach-meta=true"):
        print(f"sedbin, {minutes} min, {setting:<18} {run(*f'{source} {setting} ! fakesink'.split()).cpu:6.2f} s")
    usage = run("sedlab", "teach", "--output", folder / "taught", "Sound", folder / "all.wav")
    print(f"sedlab teach, {minutes} min {usage.cpu:6.2f} s", flush=True)


def features(folder: Path) -> None:
    with broker() as mqtt:
        for minutes in (1, 120):
            on_files(folder / str(minutes), minutes, mqtt)
        soundfile.write(folder / "stream.wav", beeping(90), RATE, subtype="FLOAT")
        stream = (folder / "stream.wav").read_bytes()
        command = ["gst-sed", "--live", *BUSY, "--output", "/dev/null", "/dev/stdin"]
        monitor = [*command, "--clips", str(folder / "clips"), "--mqtt", mqtt]
        plain, both = paced([(command, stream), (monitor, stream)])
    print(f"One real-time stream: {plain:.1f} ms/s, and {both:.1f} with clips and MQTT")
