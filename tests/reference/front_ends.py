"""The log-mel front ends, in plain NumPy. Each returns [frame][band]."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from seeded import Floats

Doubles = NDArray[np.float64]


def spectrum(audio: Floats, window: Doubles, hop: int) -> Doubles:
    padded = np.pad(audio.astype(np.float64), len(window) // 2, mode="reflect")
    frames = np.stack([padded[start : start + len(window)] for start in range(0, len(audio), hop)])
    return np.abs(np.fft.rfft(frames * window))


def triangles(bins: Doubles, corners: Doubles) -> Doubles:
    return np.stack([np.interp(bins, corners[i : i + 3], [0, 1, 0]) for i in range(len(corners) - 2)], axis=1)


def htk_filters(size: int, bands: int) -> Doubles:
    mels = np.linspace(0, 2595 * np.log10(1 + 8000 / 700), bands + 2)
    return triangles(np.linspace(0, 8000, size // 2 + 1), 700 * (10 ** (mels / 2595) - 1))


def hann(size: int) -> Doubles:
    return np.hanning(size + 1)[:-1].astype(np.float64)


def f64(audio: Floats) -> Doubles:
    return 10 * np.log10(np.maximum(spectrum(audio, hann(512), 160) ** 2 @ htk_filters(512, 64), 1e-10))


def f128(audio: Floats) -> Doubles:
    mel = spectrum(audio, np.hamming(2048).astype(np.float64), 256) @ htk_filters(2048, 128)
    return np.clip(20 * np.log10(np.maximum(mel, 1e-5)), -50, 80)


def yamnet(audio: Floats) -> Doubles:
    corners = np.linspace(np.log1p(125 / 700), np.log1p(7500 / 700), 66)
    filters = triangles(np.log1p(np.linspace(0, 8000, 257) / 700), corners)
    return np.log(spectrum(audio, np.pad(hann(400), 56), 160) @ filters + 0.001)


def whisper(audio: Floats) -> Doubles:
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, 82)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    filters = triangles(np.linspace(0, 8000, 201), corners) * 2 / (corners[2:] - corners[:-2])
    return np.log10(np.maximum(spectrum(audio, hann(400), 160) ** 2 @ filters, 1e-10))


FRONT_ENDS: dict[str, Callable[[Floats], Doubles]] = {"f64": f64, "f128": f128, "yamnet": yamnet, "whisper": whisper}
