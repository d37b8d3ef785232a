"""CPU time on one core, beside recomputing windows and ONNX Runtime."""

import warnings
from pathlib import Path

import onnxruntime
import torch
from measure import compare, engine_bench, median_cpu, output_of, untrained
from peers import members_of, windows_for

MODELS = Path(__file__).resolve().parents[2] / "models"


def hop(folder: Path) -> None:
    (folder / "crnn.toml").write_text(
        f"labels = {list('abcdefghij')}\n[[members]]\nname = 'a'\narchitecture = 'crnn'\n"
    )
    results = engine_bench(untrained(str(folder / "crnn.toml"), folder / "model"), "one_stream|recompute")
    for peer in ("recompute_with_kernels", "recompute_with_libtorch"):
        compare(f"Baseline CRNN, one stream; {peer}", results["one_stream"]["ms_per_s"], results[peer]["ms_per_s"])


def onnx_window_ms(network: torch.nn.Module, path: Path) -> float:
    """At the best batch size."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    timings = []
    for batch in (1, 2, 8):
        mel = windows_for(network, batch)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(network, (mel,), path, input_names=["mel"], dynamo=False)
        session = onnxruntime.InferenceSession(path, options)
        timings.append(1000 * median_cpu(lambda s=session, x=mel: s.run(None, {"mel": x.numpy()}), 5) / batch)
    return min(timings)


def onnx(folder: Path) -> None:
    precise_ms = sum(onnx_window_ms(network, folder / "net.onnx") for network in members_of(MODELS / "precise"))
    output_of("sedlab", "pull", "precise")
    compare("precise, a file; ONNX Runtime", engine_bench("precise", "file")["file"]["ms_per_s"], precise_ms / 8)

    model = untrained("paper/scratch", folder / "model")
    window_ms = sum(onnx_window_ms(network, folder / "net.onnx") for network in members_of(model))
    manifest = model / "model.toml"
    plain = manifest.read_text()
    for name, keys in (("8 bits", "integers = true\nbits = 8"), ("floats", "")):
        manifest.write_text(plain.replace("[[members]]", f"[[members]]\n{keys}"))
        results = engine_bench(model, "stream|file")
        for part, peer_hop in (("many_streams", 0.24), ("one_stream", 0.24), ("file", 8)):
            compare(f"SCRATCH in {name}, {part}; ONNX Runtime", results[part]["ms_per_s"], window_ms / peer_hop)
    torch.set_num_threads(1)
    matrix = torch.randn(1024, 1024)
    sgemm = 2 * 1024**3 / median_cpu(lambda: matrix @ matrix, 9) / 1e9
    print(f"32 live streams reach {results['many_streams']['flop'] / 1e9:.0f} GFLOP/s; PyTorch's SGEMM {sgemm:.0f}")
