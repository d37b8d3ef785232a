"""A Python host imports torch before or after the plugin, uses both, and exits during inference.

usage: python_host.py before|after. GStreamer is reached through ctypes, since PyGObject is not in this environment.
"""

import ctypes
import importlib
import sys

PLAYING, ELEMENT_MESSAGE, MINUTE = 4, 1 << 15, ctypes.c_uint64(60 * 10**9)


def use_torch():
    torch = importlib.import_module("torch")
    torch.set_num_threads(3)
    assert (torch.ones(64, 64) @ torch.ones(64, 64)).sum() == 64**3
    return torch


def wait_for_scores():
    for _ in range(10):
        assert gst.gst_bus_timed_pop_filtered(bus, MINUTE, ELEMENT_MESSAGE)


torch = use_torch() if sys.argv[1] == "before" else None
gst = ctypes.CDLL("libgstreamer-1.0.so.0")
for function in (gst.gst_parse_launch, gst.gst_element_get_bus, gst.gst_bus_timed_pop_filtered):
    function.restype = ctypes.c_void_p
gst.gst_init(None, None)
pipeline = ctypes.c_void_p(gst.gst_parse_launch(b"audiotestsrc ! sedbin status-interval=1000000000", None))
bus = ctypes.c_void_p(gst.gst_element_get_bus(pipeline))
gst.gst_element_set_state(pipeline, PLAYING)
wait_for_scores()
torch = torch or use_torch()
wait_for_scores()
assert torch.get_num_threads() == 3
print(f"torch imported {sys.argv[1]} the plugin: both work")
