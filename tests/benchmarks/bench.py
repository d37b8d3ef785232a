"""Measures gst-sed beside its peers, in one run, and prints the ratios. usage: bench.py [PART...]

The parts are hop, onnx, yamnet, realtime, alerts, features, scaling, capacity, training and scoring; the default is
all. Use an idle machine.
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "reference"))

from alerts import alerts  # noqa: E402
from features import features  # noqa: E402
from inference import hop, onnx  # noqa: E402
from lab import scoring, training  # noqa: E402
from litert import realtime, yamnet  # noqa: E402
from scaling import capacity, scaling  # noqa: E402

ALL = (hop, onnx, yamnet, realtime, alerts, features, scaling, capacity, training, scoring)
PARTS = {part.__name__: part for part in ALL}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        print(f"\n## {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
