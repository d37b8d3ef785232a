"""The members of a model as PyTorch modules with random weights, for timing. It needs only torch for SCRATCH."""

import tomllib
from pathlib import Path

import torch
from networks import CLASSES, NETWORKS, Network, Scores, StreamCrnn, bigru, sequence
from torch import Tensor, nn

WINDOW_SHAPES = {"f64": (1000, 64), "f128": (625, 128)}


class Yamnet(Network):
    def __init__(self, head: int | None) -> None:
        """With a GRU of this size on three depths, or with its own outputs."""
        super().__init__()
        widths = [32, 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024]
        blocks = [nn.Sequential(nn.Conv2d(1, 32, 3, 2, 1), nn.ReLU6())]
        for index, (a, b) in enumerate(zip(widths, widths[1:], strict=False)):
            depthwise = nn.Conv2d(a, a, 3, 2 if index in (1, 3, 5, 11) else 1, 1, groups=a)
            blocks.append(nn.Sequential(depthwise, nn.ReLU6(), nn.Conv2d(a, b, 1), nn.ReLU6()))
        cut = 9 if head else 6
        self.depths = nn.ModuleList(nn.Sequential(*part) for part in (blocks[:6], blocks[6:cut], blocks[cut:]))
        self.taps = nn.ModuleList([nn.Linear(2048, 64), nn.Linear(512, 128), nn.Linear(1024, 128)])
        self.gru = bigru(320, head) if head else None
        self.scores = nn.Linear(2 * head, 2 * CLASSES) if head else nn.Linear(1024, 521)

    def forward(self, mel: Tensor) -> Scores:
        shallow = self.depths[0](mel[:, None])
        middle = self.depths[1](shallow)
        length, hop = (6, 3) if self.gru else (12, 4)
        before = (length - hop) // 2
        padded = nn.functional.pad(middle, (0, 0, before, length - 1 - before))
        patches = torch.stack([padded[:, :, i : i + length] for i in range(0, middle.shape[2], hop)], 1)
        deep = self.depths[2](patches.flatten(0, 1)).mean((2, 3)).view(len(mel), -1, 1024)
        if self.gru is None:
            frames = self.scores(deep).sigmoid()
            return frames, frames.mean(1)
        steps = torch.arange(shallow.shape[2])
        features = zip(self.taps, (sequence(shallow), middle.mean(3).transpose(1, 2), deep), (1, 2, 6), strict=True)
        taps = [tap(x).relu()[:, steps // repeats] for tap, x, repeats in features]
        return self.linear_softmax(self.gru(torch.cat(taps, 2))[0])


def peer_of(architecture: str, options: dict) -> Network:
    match architecture:
        case "stream-crnn":
            sizes = ("channels", "residuals", "width", "gru")
            return StreamCrnn(**{key: value for key, value in options.items() if key in sizes})
        case "yamnet" | "yamnet-gru":
            return Yamnet(options.get("gru"))
    return NETWORKS[" ".join([architecture, *(f'{key} = "{value}"' for key, value in options.items())])]()


def members_of(model: Path) -> list[Network]:
    members = tomllib.loads((model / "model.toml").read_text())["members"]
    return [peer_of(m["architecture"], m.get("options", {})).eval() for m in members]


def windows_for(network: Network, count: int) -> Tensor:
    return torch.randn(count, *WINDOW_SHAPES[network.front_ends[0]])
