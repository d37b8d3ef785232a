"""sedlab's training beside PyTorch eager, and its scoring beside sed_scores_eval. CPU time on one core."""

import json
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from measure import median_cpu, output_of, run, write_wav
from networks import NETWORKS
from peers import windows_for
from scipy.ndimage import gaussian_filter1d
from sed_scores_eval.intersection_based import psds

LABELS = list("abcdefghij")
CLIPS = 8


def eager_step_seconds(name: str) -> float:
    network = NETWORKS[name]().train()
    optimiser = torch.optim.Adam(network.parameters())
    mel = windows_for(network, CLIPS)

    def step() -> None:
        frames = network(mel)[0]
        torch.nn.functional.binary_cross_entropy(frames, torch.zeros_like(frames)).backward()
        optimiser.step()
        optimiser.zero_grad()

    return median_cpu(step, 7)


def training(folder: Path) -> None:
    """Ours includes reading the audio and making spectrograms; the peer's does not."""
    torch.set_num_threads(1)
    for i in range(CLIPS):
        write_wav(folder / f"data/{i}.wav", 10, i).with_suffix(".txt").write_text("1\t2\ta\n")
    for name in ("crnn", "cdur", "stream-crnn"):
        recipe = folder / "recipe.toml"
        recipe.write_text(
            f"labels = {LABELS}\nbatch.strong = {CLIPS}\ntraining = {{ epochs = 1, mixup = 0, spec_augment = false }}\n"
            f"[[members]]\nname = 'a'\narchitecture = '{name}'\n"
        )
        train = ["taskset", "-c", min(os.sched_getaffinity(0)), "sedlab", "train", recipe, "--data", folder / "data"]
        few, more = (
            run(*train, "--output", folder / f"{name}{n}", "--set", f"training.epoch_steps={n}") for n in (2, 22)
        )
        ours, peer = (more.cpu - few.cpu) / 20 / CLIPS, eager_step_seconds(name) / CLIPS
        print(
            f"{name:<12} {1000 * ours:6.1f} ms a clip, PyTorch eager {1000 * peer:6.1f} ms: {peer / ours:.2f}x",
            flush=True,
        )


def scoring(folder: Path) -> None:
    random, edges, events = np.random.default_rng(0), np.arange(157) * 0.064, []
    os.mkdir(folder / "scores")
    for clip in range(1000):
        logits = 8 * gaussian_filter1d(random.normal(size=(156, 10)), 3, axis=0) - 4
        for c in random.choice(10, 3, replace=False):
            first, last = np.sort(random.choice(156, 2, replace=False))
            logits[first:last, c] += 5
            events.append((f"{clip}.wav", edges[first], edges[last], LABELS[c]))
        scores = dict(zip(LABELS, 1 / (1 + np.exp(-logits.T)), strict=True))
        table = pd.DataFrame({"onset": edges[:-1], "offset": edges[1:], **scores})
        table.round(6).to_csv(folder / f"scores/{clip}.tsv", sep="\t", index=False)
    truth, durations = folder / "truth.tsv", folder / "durations.tsv"
    pd.DataFrame(events, columns=["filename", "onset", "offset", "event_label"]).to_csv(truth, sep="\t", index=False)
    pd.DataFrame({"filename": [f"{i}.wav" for i in range(1000)], "duration": 10}).to_csv(
        durations, sep="\t", index=False
    )

    command = ["sedlab", "score", "--truth", truth, "--durations", durations, "--scores", folder / "scores"]
    ours, start = run(*command).cpu, time.process_time()
    common = {"scores": folder / "scores", "ground_truth": truth, "audio_durations": durations, "alpha_st": 1}
    psds1 = psds(**common, dtc_threshold=0.7, gtc_threshold=0.7, alpha_ct=0)[0]
    psds2 = psds(**common, dtc_threshold=0.1, gtc_threshold=0.1, cttc_threshold=0.3, alpha_ct=0.5)[0]
    peer = time.process_time() - start
    own = json.loads(output_of(*command, "--json"))
    difference = max(abs(own["psds1"] - psds1), abs(own["psds2"] - psds2))
    print(
        f"1,000 clips: {ours:.2f} s, sed_scores_eval {peer:.1f} s: {peer / ours:.1f}x; they differ by {difference:.1e}"
    )
