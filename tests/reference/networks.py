"""The architectures in PyTorch's own modules, written from their descriptions and not from the C++.

EfficientNet, MobileNet and the ViT's blocks are timm's, and Whisper's encoder is that of transformers.
Inputs are [clip][frame][band]; outputs are the frame scores and the clip scores.
"""

import re
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Scores = tuple[Tensor, Tensor]
CLASSES = 10


def named(**modules: nn.Module) -> nn.ModuleDict:
    return nn.ModuleDict(modules)


def from_timm(name: str, **options: int) -> nn.Module:
    """Imported late, so that the other networks need only torch."""
    import timm

    return timm.create_model(name, **options)


def over_channels(layer: nn.Module, x: Tensor) -> Tensor:
    return layer(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def bigru(inputs: int, size: int, layers: int = 1) -> nn.GRU:
    return nn.GRU(inputs, size, layers, batch_first=True, bidirectional=True)


def sequence(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).flatten(2)


class Network(nn.Module):
    front_ends: tuple[str, ...] = ("f64",)

    def add_attention_head(self, width: int) -> None:
        self.scores, self.attention = nn.Linear(width, CLASSES), nn.Linear(width, CLASSES)

    def attend(self, x: Tensor) -> Scores:
        frames, weights = self.scores(x).sigmoid(), self.attention(x).softmax(-1).clamp(1e-7)
        return frames, (frames * weights).sum(1) / weights.sum(1)

    def linear_softmax(self, x: Tensor) -> Scores:
        frames = self.scores(x).sigmoid().reshape(len(x), -1, CLASSES)
        return frames, frames.square().sum(1) / frames.sum(1)


class Crnn(Network):
    def __init__(self, glu: bool = True, small: bool = False, front_end: str = "f128") -> None:
        super().__init__()
        self.front_ends, self.glu = (front_end,), glu
        widths = [1, 16, 32, 64, 128] + ([] if small else [128] * 3)
        self.pools = [(2, 4), (2, 4), (1, 4), (1, 2)] if small else [(2, 2)] * 2 + [(1, 2)] * 5
        if front_end == "f64":
            self.pools[-1] = (1, 1)
        self.blocks = nn.ModuleList(
            named(conv=nn.Conv2d(a, b, 3, padding=1), norm=nn.BatchNorm2d(b, 1e-3), glu=nn.Linear(b, b))
            for a, b in zip(widths, widths[1:], strict=False)
        )
        self.gru = bigru(128, 32 if small else 128, 2)
        self.add_attention_head(64 if small else 256)

    def forward(self, mel: Tensor) -> Scores:
        x = mel[:, None] / 100 + 0.5
        for block, pool in zip(self.blocks, self.pools, strict=True):
            x = block.norm(block.conv(x))
            x = over_channels(block.glu, x) * x.sigmoid() if self.glu else x.relu()
            x = F.avg_pool2d(F.dropout(x, 0.5, self.training), pool)
        return self.attend(F.dropout(self.gru(sequence(x))[0], 0.5, self.training))


class Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, glu: bool = False) -> None:
        super().__init__()
        self.conv, self.norm = nn.Conv2d(inputs, outputs, kernel, padding="same"), nn.BatchNorm2d(outputs)
        self.glu = nn.Linear(outputs, outputs) if glu else None

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv(x)
        return self.norm(over_channels(self.glu, x) * x.sigmoid() if self.glu else x.relu())


class Residual(nn.Module):
    """With a CBAM whose gates see only the past."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.add_module("0", Unit(inputs, width, 3))
        self.add_module("1", Unit(width, width, 3))
        self.skip = nn.Conv2d(inputs, width, 1) if inputs != width else nn.Identity()
        self.squeeze, self.excite = nn.Linear(width, width // 16, False), nn.Linear(width // 16, width, False)
        self.spatial = nn.Conv2d(2, 1, 7, bias=False)

    def channel_gate(self, x: Tensor) -> Tensor:
        past = F.avg_pool1d(F.pad(x, (31, 0)), 32, 1)
        return self.excite(self.squeeze(past.transpose(1, 2)).relu()).transpose(1, 2)

    def forward(self, x: Tensor) -> Tensor:
        y = self.get_submodule("1")(self.get_submodule("0")(x))
        y = y * (self.channel_gate(y.mean(3)) + self.channel_gate(y.amax(3))).sigmoid()[..., None]
        y = y * self.spatial(F.pad(torch.stack([y.mean(1), y.amax(1)], 1), (3, 3, 6, 0))).sigmoid()
        return F.avg_pool2d(y + self.skip(x), (1, 2))


class Vit(Network):
    def add_vit(self, stride: int) -> None:
        model = from_timm("vit_tiny_patch16_224")
        self.blocks, self.norm, self.input_norm = model.blocks, model.norm, nn.BatchNorm1d(64)
        self.patch_embed = named(proj=nn.Conv2d(1, 192, 16, stride))
        self.time_positions = nn.Parameter(torch.zeros(984 // stride + 1, 192))
        self.band_positions = nn.Parameter(torch.zeros(48 // stride + 1, 192))

    def tokens(self, mel: Tensor) -> Tensor:
        x = self.patch_embed.proj(self.input_norm(mel.mT).mT[:, None]).permute(0, 2, 3, 1)
        x = x + self.time_positions[: x.shape[1], None] + self.band_positions
        return self.norm(self.blocks(x.flatten(1, 2))).view(x.shape)


class VitGru(Vit):
    def __init__(self) -> None:
        super().__init__()
        self.add_vit(16)
        self.gru = bigru(192, 128)
        self.add_attention_head(256)

    def forward(self, mel: Tensor) -> Scores:
        return self.attend(self.gru(self.tokens(mel).mean(2).repeat_interleave(4, 1))[0])


class Passt(Vit):
    def __init__(self) -> None:
        super().__init__()
        self.add_vit(10)
        self.output_norm, self.scores = nn.LayerNorm(192), nn.Linear(192, CLASSES)

    def forward(self, mel: Tensor) -> Scores:
        clip = self.scores(self.output_norm(self.tokens(mel).mean((1, 2)))).sigmoid()
        return clip[:, None], clip


class Rcrnn(Vit):
    def __init__(self, glu: bool = True, passt: bool = False, pool: int = 1) -> None:
        super().__init__()
        self.front_ends, self.pool = ("f128", "f64") if passt else ("f128",), pool
        self.stem = nn.ModuleList([Unit(1, 16, 7, glu), Unit(16, 32, 7, glu)])
        self.residuals = nn.Sequential(Residual(32, 64), Residual(64, 128), *(Residual(128, 128) for _ in range(3)))
        if passt:
            self.add_vit(10)
            self.fusion = nn.Linear(1088, 128)
        self.gru = bigru(128, 128, 2)
        self.add_attention_head(256)

    def forward(self, mel: Tensor, other: Tensor | None = None) -> Scores:
        x = mel[:, None] / 100 + 0.5
        for unit in self.stem:
            x = F.avg_pool2d(unit(x), 2)
        x = sequence(self.residuals(x))
        if other is not None:
            beside = F.adaptive_avg_pool1d(self.tokens(other).flatten(2).mT, x.shape[1]).mT
            x = F.avg_pool1d(self.fusion(torch.cat([x, beside], 2)).mT, self.pool).mT
        return self.attend(F.dropout(self.gru(x)[0], 0.5, self.training))


class Cdur(Network):
    def __init__(self, multi_resolution: bool = False) -> None:
        super().__init__()
        widths = [1, 32, 128, 128, 128, 128]
        self.blocks = nn.ModuleList(
            named(norm=nn.BatchNorm2d(a), conv=nn.Conv2d(a, b, 3, padding=1, bias=False))
            for a, b in zip(widths, widths[1:], strict=False)
        )
        self.gru = bigru(128, 128)
        self.coarse_gru = bigru(128, 128) if multi_resolution else None
        self.scores = nn.Linear(512 if multi_resolution else 256, CLASSES)

    def forward(self, mel: Tensor) -> Scores:
        x = mel[:, None]
        for block, pool in zip(self.blocks, [(2, 4), None, (2, 4), None, (1, 4)], strict=True):
            x = F.leaky_relu(block.conv(block.norm(x)), 0.1)
            x = (F.avg_pool2d(x.square().square(), pool) * pool[0] * pool[1]).sqrt().sqrt() if pool else x
        x = F.dropout(sequence(x), 0.3, self.training)
        hidden = self.gru(x)[0]
        if self.coarse_gru:
            coarse = self.coarse_gru(F.avg_pool1d(F.pad(x.transpose(1, 2), (0, 3)), 4).transpose(1, 2))[0]
            hidden = torch.cat([hidden, coarse.repeat_interleave(4, 1)[:, : x.shape[1]]], 2)
        return self.linear_softmax(hidden)


class Mobile(Network):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.model, self.scores = from_timm(name, in_chans=1, num_classes=0), nn.Linear(1280, CLASSES)

    def forward(self, mel: Tensor) -> Scores:
        clip = self.scores(self.model.forward_features(mel[:, None] / 20 + 1).mean(3).mT).sigmoid().mean(1)
        return clip[:, None], clip


class Causal(nn.Conv2d):
    def __init__(self, a: int, b: int, kernel: tuple[int, int], stride: tuple[int, int] = (1, 1), gap: int = 1) -> None:
        super().__init__(a, b, kernel, stride, (0, kernel[1] // 2), (gap, 1), bias=False)
        self.norm, self.past = nn.BatchNorm2d(b), (kernel[0] - 1) * gap + 1 - stride[0]

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(super().forward(F.pad(x, (0, 0, self.past, 0)))).relu()


class StreamCrnn(Network):
    def __init__(
        self,
        channels: Sequence[int] = (16, 32, 64, 128),
        residuals: Sequence[int] = (0, 0, 1, 1),
        width: int = 256,
        gru: int = 64,
    ) -> None:
        super().__init__()
        slides = [((4, 5), (2, 2)), ((3, 3), (2, 2)), ((3, 3), (1, 2)), ((3, 3), (2, 2))]
        self.residuals, self.stages = residuals, nn.ModuleList()
        for inputs, outputs, slide, count in zip([1, *channels], channels, slides, residuals, strict=False):
            self.stages.append(Causal(inputs, outputs, *slide))
            for index in range(count):
                self.stages[-1].add_module(str(index), Causal(outputs, outputs, (3, 3)))
        self.mix = Causal(4 * channels[-1], width, (1, 1))
        self.context = nn.ModuleList(Causal(width, width, (3, 1), gap=gap) for gap in (1, 2, 4))
        self.gru, self.scores = bigru(width, gru), nn.Linear(2 * gru, 2 * CLASSES)

    def forward(self, mel: Tensor) -> Scores:
        x = mel[:, None] / 25 + 1
        for stage, count in zip(self.stages, self.residuals, strict=True):
            x = stage(x)
            for index in range(count):
                x = x + stage.get_submodule(str(index))(x)
        x = self.mix(sequence(x).transpose(1, 2)[..., None])
        for layer in self.context:
            x = x + layer(x)
        return self.linear_softmax(self.gru(sequence(x))[0])


class WhisperGru(Network):
    front_ends = ("whisper",)

    def __init__(self, positions: int) -> None:
        from transformers.models.whisper.modeling_whisper import WhisperConfig, WhisperEncoder

        super().__init__()
        self.encoder = WhisperEncoder(WhisperConfig(max_source_positions=positions))
        self.reduce = nn.Conv1d(384, 128, 4, 4, bias=False)
        self.reduce.add_module("norm", nn.BatchNorm1d(128))
        self.gru, self.scores = bigru(128, 64), nn.Linear(128, 2 * CLASSES)

    def forward(self, mel: Tensor) -> Scores:
        x = self.encoder((mel.maximum(mel.max() - 8).mT + 4) / 4).last_hidden_state
        x = self.reduce.get_submodule("norm")(self.reduce(F.pad(x.mT, (0, 3)))).relu()
        return self.linear_softmax(self.gru(x.mT)[0])


def load(network: nn.Module, tensor: Callable[[str, tuple[int, ...]], Tensor]) -> None:
    """Fills a network from tensors that have gst-sed's names."""
    for name, own in network.state_dict().items():
        shape = tuple(own.shape)
        if gru := re.fullmatch(r"(.*)\.(weight|bias)_(ih|hh)_l(\d)(_reverse)?", name):
            prefix, reverse = f"{gru[1]}.{gru[4]}", bool(gru[5])
            if gru[3] == "hh":
                own.copy_(tensor(f"{prefix}.{'backward' if reverse else 'forward'}.{gru[2]}", shape))
            else:
                own.copy_(tensor(f"{prefix}.input.{gru[2]}", (2 * shape[0], *shape[1:])).chunk(2)[reverse])
        elif name == "encoder.embed_positions.weight":
            own.copy_(tensor("model." + name, (1500, 384))[: shape[0]])
        elif own.is_floating_point():
            own.copy_(tensor("model." + name if name.startswith("encoder.") else name.removeprefix("model."), shape))


# By the architecture and the options in model.toml.
NETWORKS: dict[str, Callable[[], Network]] = {
    "crnn": Crnn,
    'crnn activation = "relu"': lambda: Crnn(glu=False),
    'crnn front_end = "f64"': lambda: Crnn(front_end="f64"),
    "crnn-small": lambda: Crnn(small=True),
    "rcrnn": Rcrnn,
    'rcrnn activation = "relu"': lambda: Rcrnn(glu=False),
    "rcrnn-passt": lambda: Rcrnn(passt=True),
    "rcrnn-passt pool_frames = 5": lambda: Rcrnn(passt=True, pool=5),
    "cdur": Cdur,
    "cdur-mr": lambda: Cdur(multi_resolution=True),
    "vit-gru": VitGru,
    "passt": Passt,
    "efficientnet-b0": lambda: Mobile("efficientnet_b0"),
    "mobilenet-v2": lambda: Mobile("mobilenetv2_100"),
    "stream-crnn": StreamCrnn,
    "whisper-gru": lambda: WhisperGru(positions=105),
}
