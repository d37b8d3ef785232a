#!/usr/bin/python3
"""Plays a video with sound captions, and prints them as they change. usage: captions.py FILE [--no-window]

It needs python3-gi and python3-gst-1.0; without the latter, lists such as `labels` and `classes` raise a TypeError.
"""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst

CAPTIONS = {"Alarm_bell_ringing": "alarm ringing", "Cat": "cat meowing", "Dog": "dog barking", "Speech": "talking"}

# The analysis runs ahead of the picture, so events wait here: id -> label, start, end (in running time).
events: dict[int, tuple[str, int, int]] = {}


def on_message(_bus: Gst.Bus, message: Gst.Message) -> None:
    if message.has_name("sed-onset") or message.has_name("sed-offset"):
        field = message.get_structure().get_value
        end = field("end-running-time") if message.has_name("sed-offset") else Gst.CLOCK_TIME_NONE
        events[field("id")] = (field("label"), field("running-time"), end)


def on_picture(pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
    segment = pad.get_sticky_event(Gst.EventType.SEGMENT, 0).parse_segment()
    now = segment.to_running_time(Gst.Format.TIME, info.get_buffer().pts)
    labels = sorted(label for label, start, end in list(events.values()) if start <= now < end)
    text = " ".join(f"[{CAPTIONS.get(label, label.replace('_', ' ').lower())}]" for label in labels)
    if text != overlay.get_property("text"):
        overlay.set_property("text", text)
        print(f"{now / Gst.SECOND:.2f} {text}", flush=True)
    return Gst.PadProbeReturn.OK


Gst.init(None)
overlay = Gst.parse_launch("textoverlay valignment=bottom shaded-background=true")
overlay.get_static_pad("video_sink").add_probe(Gst.PadProbeType.BUFFER, on_picture)
player = Gst.ElementFactory.make("playbin")
player.set_property("uri", Gst.filename_to_uri(sys.argv[1]))
player.set_property("audio-filter", Gst.parse_launch(f"sedbin read-ahead={2 * Gst.SECOND} hold={Gst.SECOND // 2}"))
player.set_property("video-filter", overlay)
if "--no-window" in sys.argv:
    for sink in ("audio-sink", "video-sink"):
        player.set_property(sink, Gst.parse_launch("fakesink sync=true"))

bus = player.get_bus()
bus.enable_sync_message_emission()
bus.connect("sync-message::element", on_message)
player.set_state(Gst.State.PLAYING)
last = bus.timed_pop_filtered(Gst.CLOCK_TIME_NONE, Gst.MessageType.EOS | Gst.MessageType.ERROR)
player.set_state(Gst.State.NULL)
if last.type == Gst.MessageType.ERROR:
    sys.exit(last.parse_error()[0].message)
