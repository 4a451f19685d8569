"""Two Triton kernels, fused as ours are, with warps, hints and registers autotuned."""

import triton
import triton.language as tl
from torch import Tensor
from triton.testing import do_bench_cudagraph

CONFIGS = [
    triton.Config({"BLOCK": 2048, "HINT": hint}, warps, maxnreg=registers)
    for warps, hint, registers in [
        (4, "evict_first", None),
        (4, "evict_first", 128),
        (8, "evict_first", None),
        (8, "evict_first", 64),
        (8, "", 64),
    ]
]


# The forms differ by a microsecond or so, which timing single launches can't tell.
@triton.autotune(
    CONFIGS, key=["WIDTH"], do_bench=do_bench_cudagraph, cache_results=True
)
@triton.jit
def project(
    weights, w_up, x, out,
    WIDTH: tl.constexpr, BLOCK: tl.constexpr, HINT: tl.constexpr,
):  # fmt: skip
    """One row of a projection. With `w_up`, one row of both, and the gate."""
    row = tl.program_id(0).to(tl.int64)
    total, up = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK], tl.float32)
    for start in tl.static_range(0, WIDTH, BLOCK):
        col = start + tl.arange(0, BLOCK)
        i, inside = row * WIDTH + col, col < WIDTH
        values = tl.load(x + col, inside, 0).to(tl.float32)
        total += tl.load(weights + i, inside, 0, eviction_policy=HINT) * values
        if w_up is not None:
            up += tl.load(w_up + i, inside, 0, eviction_policy=HINT) * values
    result = tl.sum(total)
    if w_up is not None:
        result *= tl.sigmoid(result) * tl.sum(up)
    tl.store(out + row, result)


def run(
    x: Tensor, w_gate: Tensor, w_up: Tensor, w_down: Tensor, out: Tensor
) -> None:
    hidden = x.new_empty(len(w_gate))
    project[(len(hidden),)](w_gate, w_up, x, hidden, len(x))
    project[(len(out),)](w_down, None, hidden, out, len(hidden))
