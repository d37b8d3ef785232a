"""Writes tests/fixtures from the references. usage: generate.py YAMNET.tflite

It needs the packages in scripts/requirements-bench.txt.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import seeded
import torch
from ai_edge_litert.interpreter import Interpreter
from front_ends import FRONT_ENDS
from networks import NETWORKS, load
from safetensors.numpy import save_file
from sed_scores_eval import intersection_based

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
NETWORK_SAMPLES = 33600


def front_ends() -> dict[str, seeded.Floats]:
    return {name: front_end(seeded.audio(4321)).astype(np.float32) for name, front_end in FRONT_ENDS.items()}


@torch.no_grad()
def networks() -> dict[str, seeded.Floats]:
    outputs = {}
    for name, make in NETWORKS.items():
        network = make().eval()
        load(network, lambda key, shape: torch.from_numpy(seeded.weight(key, shape)))
        mels = [
            torch.from_numpy(FRONT_ENDS[f](seeded.audio(NETWORK_SAMPLES))).float()[None] for f in network.front_ends
        ]
        frames, clip = network(*mels)
        outputs |= {f"{name}/frames": frames[0].contiguous().numpy(), f"{name}/clip": clip[0].numpy()}
    return outputs


def yamnet(path: str) -> dict[str, seeded.Floats]:
    """LiteRT's scores for three windows. Each begins where a frame of ours does."""
    net = Interpreter(path)
    net.allocate_tensors()
    audio, rows = seeded.audio(64000), []
    for start in (120, 16120, 40120):
        net.set_tensor(net.get_input_details()[0]["index"], audio[start : start + 15600])
        net.invoke()
        rows.append(net.get_tensor(net.get_output_details()[0]["index"])[0])
    return {"scores": np.stack(rows)}


def psds_case(seed: int) -> dict[str, Any]:
    """Long frames, so that a few clips make hours and false positives do not saturate the rate at once."""
    random, labels, frames, length = np.random.default_rng(seed), ["a", "b", "c"], 24, 20.0
    edges, clips, scores, truth = np.arange(frames + 1) * length, [], {}, {}
    for clip in map(str, range(6)):
        cuts = [np.sort(random.choice(frames * 4, 4, replace=False)) * length / 4 for _ in labels]
        events = [c.reshape(2, 2)[: random.integers(clip == "0", 3)].tolist() for c in cuts]
        active = np.array([[any(a < t + length / 2 < b for a, b in spans) for t in edges[:-1]] for spans in events])
        values = np.clip(0.3 + 0.35 * active + random.normal(0, 0.17, active.shape), 0, 1).round(1 + seed % 2)
        clips.append({"events": events, "scores": values.tolist()})
        scores[clip] = pd.DataFrame(
            {"onset": edges[:-1], "offset": edges[1:], **dict(zip(labels, values, strict=True))}
        )
        truth[clip] = [(a, b, label) for label, spans in zip(labels, events, strict=True) for a, b in spans]

    def psds(**criteria: float) -> float:
        durations = dict.fromkeys(truth, frames * length)
        return float(intersection_based.psds(scores, truth, durations, alpha_st=1, max_efpr=100, **criteria)[0])

    return {
        "frame": length,
        "clips": clips,
        "psds1": psds(dtc_threshold=0.7, gtc_threshold=0.7, alpha_ct=0),
        "psds2": psds(dtc_threshold=0.1, gtc_threshold=0.1, cttc_threshold=0.3, alpha_ct=0.5),
        "intersection_f1": intersection_based.fscore(scores, truth, 0.55, dtc_threshold=0.5, gtc_threshold=0.5)[0][
            "macro_average"
        ],
    }


if __name__ == "__main__":
    save_file(front_ends(), FIXTURES / "front_ends.safetensors")
    save_file(networks(), FIXTURES / "networks.safetensors")
    save_file(yamnet(sys.argv[1]), FIXTURES / "yamnet.safetensors")
    cases = (json.dumps(psds_case(seed), separators=(",", ":")) for seed in range(12))
    (FIXTURES / "psds.jsonl").write_text("".join(case + "\n" for case in cases))
