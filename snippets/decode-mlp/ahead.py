"""The same two kernels. A thread asks for its weights ahead of using them."""

from functools import cache

from numba import cuda, float32, uint32

import tuned
from kit.activations import silu
from kit.arrays import DeviceArray
from kit.bfloat16 import load8, narrow, unpack8
from kit.reduce import block_sum
from kit.wide import aligned, load_words_once
from unfused import partial_dot

THREADS = 256
BLOCKS = 4  # on a multiprocessor at once, which leaves each thread 64 registers
PIECE = 8 * THREADS  # what a block reads of a row, with one load in each thread
MOST_PIECES = 8  # with more, the compiler moves a thread's arrays to memory


@cache
def kernels_for(pieces: int):
    """Compiled for one length of row, so that `held` can live in registers."""

    @cuda.jit(device=True)
    def ask(weights, row, held):
        for k in range(pieces):
            words = load_words_once(
                weights, (row, k * PIECE + 8 * cuda.threadIdx.x)
            )
            held[k, 0], held[k, 1], held[k, 2], held[k, 3] = words

    @cuda.jit(device=True)
    def dot8(held, k, x8, total):
        w8 = unpack8((held[k, 0], held[k, 1], held[k, 2], held[k, 3]))
        for j in range(8):
            total += w8[j] * x8[j]
        return total

    @cuda.jit(fastmath=True, launch_bounds=(THREADS, BLOCKS))
    def gate_up(w_gate, w_up, x, hidden):
        row, gate, up = cuda.blockIdx.x, float32(0), float32(0)
        if aligned(w_gate) and aligned(w_up) and aligned(x):
            gates = cuda.local.array((pieces, 4), uint32)
            ups = cuda.local.array((pieces, 4), uint32)
            ask(w_gate, row, gates)
            ask(w_up, row, ups)
            for k in range(pieces):
                x8 = load8(x, k * PIECE + 8 * cuda.threadIdx.x)
                gate, up = dot8(gates, k, x8, gate), dot8(ups, k, x8, up)
        else:
            gate, up = partial_dot(w_gate, row, x), partial_dot(w_up, row, x)
        gate, up = block_sum(gate), block_sum(up)
        if cuda.threadIdx.x == 0:
            hidden[row] = narrow(silu(gate) * up)

    @cuda.jit(fastmath=True, launch_bounds=(THREADS, BLOCKS))
    def project(weights, x, out):
        row, total = cuda.blockIdx.x, float32(0)
        if aligned(weights) and aligned(x):
            held = cuda.local.array((pieces, 4), uint32)
            ask(weights, row, held)
            for k in range(pieces):
                x8 = load8(x, k * PIECE + 8 * cuda.threadIdx.x)
                total = dot8(held, k, x8, total)
        else:
            total = partial_dot(weights, row, x)
        total = block_sum(total)
        if cuda.threadIdx.x == 0:
            out[row] = narrow(total)

    return gate_up, project, THREADS


def choose(length: int, matrices: int):
    """Rows of any other length get the last step's kernels."""
    if length % PIECE or matrices * length > MOST_PIECES * PIECE:
        return tuned.gate_up, tuned.project, tuned.THREADS
    return kernels_for(length // PIECE)


def run(
    x: DeviceArray,
    w_gate: DeviceArray,
    w_up: DeviceArray,
    w_down: DeviceArray,
    out: DeviceArray,
) -> None:
    hidden = cuda.device_array(w_gate.shape[0], x.dtype)
    gate_up, _, threads = choose(x.size, matrices=2)
    gate_up[hidden.size, threads](w_gate, w_up, x, hidden)
    _, project, threads = choose(hidden.size, matrices=1)
    project[out.size, threads](w_down, hidden, out)
