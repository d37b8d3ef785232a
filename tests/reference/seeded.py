"""Numbers that follow from a name alone, exactly as tests/support/seeded.cpp makes them.

They stand in for weights and audio, so that fixtures need to hold only outputs.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def noise(name: str, count: int) -> Floats:
    """Uniform in [-1, 1): SplitMix64 from the name's FNV-1a hash."""
    seed = 0xCBF29CE484222325
    for byte in name.encode():
        seed = (seed ^ byte) * 0x100000001B3 % 2**64
    x = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((x >> np.uint64(40)).astype(np.float32) / 2**23 - 1).astype(np.float32)


def weight(name: str, shape: tuple[int, ...]) -> Floats:
    values = noise(name, int(np.prod(shape))).reshape(shape)
    if len(shape) > 1:
        return (values * np.sqrt(3 * shape[0] / values.size)).astype(np.float32)
    return (values * 0.1 + (1 if name.endswith(("weight", "running_var")) else 0)).astype(np.float32)


def audio(count: int) -> Floats:
    """A rising tone and noise, whose levels change every 1,000 samples."""
    time = np.arange(count) / 16000
    levels = noise("levels", count // 1000 + 2) ** 2
    tone = np.sin(2 * np.pi * (300 * time + 100 * time**2))
    step = np.arange(count) // 1000
    return np.asarray(0.3 * levels[step] * tone + 0.05 * (levels[step + 1] + 0.01) * noise("audio", count), np.float32)
