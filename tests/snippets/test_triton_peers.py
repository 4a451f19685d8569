"""The Triton peers, compiled with no GPU for each that they claim. This needs Triton."""

import sys
from unittest.mock import patch

import pytest

from fuselab.compiling.triton_dry_run import dry_run
from fuselab.course import Course
from fuselab.lessons import load_lessons
from fuselab.operation import named_arguments
from fuselab.snippet_loader import import_file, importable
from fuselab.trace.frontends.triton.torch import Runtime, torch_modules
from fuselab.trace.frontends.triton.torch.tensor import Tensor
from fuselab.trace.host.recorder import Recorder
from fuselab.trace.host.sources import Sources
from fuselab.trace.limits import Limits
from helpers import ROOT

triton = pytest.importorskip("triton")
COURSE = Course(ROOT)
LESSONS = [lesson for lesson in load_lessons(COURSE).values() if "triton" in lesson.variants]
CAPABILITIES = [(7, 5), (8, 0), (8, 9), (9, 0), (12, 0)]
T4_SHARED_BYTES = 64 * 1024
# For AdamW's table of addresses, which no kernel reads here.
FLOATS_AT_ZERO = {"typestr": "<f4", "strides": None, "data": (0, False)}


def first_choice(tuner, *args, **named):
    return tuner.fn.run(*args, **named, **tuner.configs[0].all_kwargs())


def launch_every_case(lesson):
    """On the tracer's PyTorch, whose tensors take no memory in a rehearsal."""
    recorder = Recorder(Limits(), Sources({}), "triton")
    recorder.rehearsal, modules = [], torch_modules(Runtime(recorder))
    with patch.dict(sys.modules, modules), importable(lesson.folder, COURSE.snippets):
        peer = import_file(lesson.folder / lesson.variants["triton"].file)
        entry = getattr(peer, "prepare", None) or peer.run
        for case in lesson.cases.values():
            offered = {**case.shape, **lesson.scalars}
            for name, array in lesson.arrays.items():
                dtype = getattr(modules["torch"], lesson.element(name, case.dtype))
                offered[name] = modules["torch"].empty(
                    array.sizes(case.shape), dtype=dtype, device="cuda"
                )
            prepared = entry(**named_arguments(entry, offered))
            if hasattr(peer, "prepare"):
                prepared()


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.id)
def test_a_triton_peer_compiles_for_each_gpu_that_it_claims(lesson, monkeypatch, tmp_path):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(triton.runtime.Autotuner, "run", first_choice)
    monkeypatch.setattr(triton.testing, "do_bench", lambda *_: 0.0)
    monkeypatch.setattr(Tensor, "__cuda_array_interface__", FLOATS_AT_ZERO, raising=False)
    for capability in filter(lesson.variants["triton"].runs_on, CAPABILITIES):
        with dry_run(capability) as launched:
            launch_every_case(lesson)
            compiled = [kernel.finish() for kernel in launched]
        assert compiled
        assert {k.metadata.target.arch for k in compiled} == {10 * capability[0] + capability[1]}
        assert all(k.asm["cubin"] and k.metadata.shared <= T4_SHARED_BYTES for k in compiled)
