"""How many live streams PyTorch eager carries by recomputing batched windows. usage: eager.py MODEL DEVICE"""

import sys
import time
import tomllib
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).resolve().parent.parent / "reference"))

from peers import members_of, windows_for  # noqa: E402


@torch.inference_mode()
def seconds_a_window(network: torch.nn.Module, device: str, batch: int) -> float:
    mel, timings = windows_for(network, batch).to(device), []
    for _ in range(3):
        start = time.perf_counter()
        with torch.autocast("cuda", enabled=device != "cpu"):
            network(mel)[0].cpu()
        timings.append(time.perf_counter() - start)
    return min(timings) / batch


def main(model: Path, device: str) -> None:
    torch.set_num_threads(1)
    batches = (1,) if device == "cpu" else (32, 256)
    window = sum(min(seconds_a_window(net.to(device), device, n) for n in batches) for net in members_of(model))
    print(f"PyTorch eager: audio_per_s={tomllib.loads((model / 'model.toml').read_text())['hop'] / window:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
