"""Measures gst-sed beside its peers, in one run, and prints the ratios. usage: bench.py [PART...]

The parts are hop, onnx, yamnet, realtime, alerts, scaling, capacity, training and scoring; the default is all.
Use an idle machine.
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "reference"))

from alerts import alerts  # noqa: E402
from inference import hop, onnx  # noqa: E402
from lab import scoring, training  # noqa: E402
from litert import realtime, yamnet  # noqa: E402
from scaling import capacity, scaling  # noqa: E402

PARTS = {part.__name__: part for part in (hop, onnx, yamnet, realtime, alerts, scaling, capacity, training, scoring)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        print(f"\n## {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
