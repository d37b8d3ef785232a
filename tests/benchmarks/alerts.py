"""How soon each alert is posted, on recordings through a simulated camera that are fed in real time."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

SHARED = Path(__file__).resolve().parents[3] / "shared"
STREAMS = 16
PAUSE = 6  # seconds between clips: longer than any hold


def alerts(folder: Path) -> None:
    if not (SHARED / "home.py").exists():
        print("Skipped: the corpus is not at hand.")
        return
    sys.path.append(str(SHARED))
    import home
    import yardstick

    valid = home.corpus("valid")
    clips = home.through_camera(valid[valid.kind.isin(["clip", "music"])], valid, folder)
    clips = clips[clips.event_labels.str.contains("|".join(home.ALERTS))]

    def listen(stream: int) -> list[tuple[str, float]]:
        """Each alert's delay from the start of its sound; infinite if it did not come."""
        own = clips.iloc[stream::STREAMS]
        pieces = [np.pad(yardstick.load(path), (0, PAUSE * yardstick.RATE)) for path in own.path]
        edges = np.cumsum([0, *map(len, pieces)]) / yardstick.RATE
        heard = yardstick.product_alerts("default", np.concatenate(pieces))
        delays = []
        for row, begin, end in zip(own.itertuples(), edges, edges[1:], strict=False):
            for label in set(row.event_labels.split(",")) & set(home.ALERTS):
                times = [at for at, name in heard if name == label and begin + home.LEAD < at < end]
                delays.append((label, min(times, default=np.inf) - begin - row.onset))
        return delays

    with ThreadPoolExecutor(STREAMS) as pool:
        delays = [delay for stream in pool.map(listen, range(STREAMS)) for delay in stream]
    for label in home.ALERTS:
        own = np.array([delay for name, delay in delays if name == label])
        found = own[np.isfinite(own)]
        print(f"{label:<16} {len(found):3} of {len(own):3} reported, after a median of {np.median(found):.2f} s")
