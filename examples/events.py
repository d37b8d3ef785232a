#!/usr/bin/python3
"""Prints the sounds in a file, with PyGObject. usage: events.py FILE

It needs python3-gi and python3-gst-1.0; without the latter, lists such as `labels` and `classes` raise a TypeError.
"""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst

Gst.init(None)
pipeline = Gst.parse_launch("filesrc name=file ! decodebin ! sedbin")
pipeline.get_by_name("file").set_property("location", sys.argv[1])
pipeline.set_state(Gst.State.PLAYING)

wanted = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
while (message := pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, wanted)).type == Gst.MessageType.ELEMENT:
    if message.has_name("sed-offset"):
        field = message.get_structure().get_value
        print(
            f"{field('label')} at {field('stream-time') / Gst.SECOND:.2f} s, for {field('duration') / Gst.SECOND:.2f} s"
        )

pipeline.set_state(Gst.State.NULL)
if message.type == Gst.MessageType.ERROR:
    sys.exit(message.parse_error()[0].message)
