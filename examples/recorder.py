#!/usr/bin/python3
"""Saves each event as a WAV file, with the two seconds before it. usage: recorder.py FOLDER [SOURCE]

SOURCE is the start of a launch line. The default is "pulsesrc"; a file is "filesrc location=a.ogg ! decodebin".
"""

import re
import signal
import sys
import wave
from collections import deque
from datetime import datetime
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst

RATE = 16000
BEFORE = 2 * Gst.SECOND
MEMORY = 30 * Gst.SECOND  # well over the time that an onset takes to be reported


def save(path: Path, start: int, end: int) -> None:
    with path.open("xb") as file, wave.open(file, "wb") as clip:
        clip.setparams((1, 2, RATE, 0, "NONE", ""))
        for time, samples in audio:
            first, last = (2 * max(0, (edge - time) * RATE // Gst.SECOND) for edge in (start, end))
            clip.writeframes(samples[first:last])
    print(path, flush=True)


Gst.init(None)
folder, source = Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "pulsesrc"
folder.mkdir(parents=True, exist_ok=True)
pipeline = Gst.parse_launch(
    f"{source} ! audioconvert ! audioresample ! audio/x-raw,format=S16LE,rate={RATE},channels=1"
    f" ! sedbin hold={Gst.SECOND} ! appsink name=sink sync=false max-buffers=1"
)
signal.signal(signal.SIGINT, lambda *_: pipeline.send_event(Gst.Event.new_eos()))
pipeline.set_state(Gst.State.PLAYING)

audio: deque[tuple[int, bytes]] = deque()
starts: dict[int, int] = {}  # of the open events' clips, by id
wanted = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
while not (message := pipeline.get_bus().pop_filtered(wanted)) or message.type == Gst.MessageType.ELEMENT:
    if sample := pipeline.get_by_name("sink").emit("try-pull-sample", 50 * Gst.MSECOND):
        buffer = sample.get_buffer()
        audio.append((buffer.pts, buffer.extract_dup(0, buffer.get_size())))
        while len(audio) > 1 and audio[1][0] < min([buffer.pts - MEMORY, *starts.values()]):
            audio.popleft()
    if message and not message.has_name("sed-status"):
        field = message.get_structure().get_value
        if message.has_name("sed-onset"):
            starts[field("id")] = field("timestamp") - BEFORE
        elif message.has_name("sed-offset"):
            name = re.sub(r"[^\w-]+", "_", f"{datetime.now():%Y%m%d-%H%M%S-%f}-{field('label')}")
            save(folder / f"{name}.wav", starts.pop(field("id")), field("timestamp") + field("duration"))

pipeline.set_state(Gst.State.NULL)
if message.type == Gst.MessageType.ERROR:
    sys.exit(message.parse_error()[0].message)
