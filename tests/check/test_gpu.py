"""The same verdicts from a real GPU. Run it with -s to watch them arrive."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from check.answers import FORMULA, FUSED, INCORRECT, LOOP, WASTEFUL, program, write
from check.other_languages import IN_OTHER_LANGUAGES, PASSES, triton
from fuselab.check import text
from fuselab.check.driver import run_check
from fuselab.check.folder import answer_files, starter_files
from helpers import ROOT

pytestmark = pytest.mark.gpu


def python(source):
    return answer_files("warmup") | {"pipeline.py": source}


def edited(files, old, new):
    return {name: source.replace(old, new) for name, source in files.items()}


def slip(name):
    folder = Path(__file__).with_name("slips") / name
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


SOLVED = ["warmup", "rmsnorm", "softmax", "attention", "cross-entropy", "adamw"]
SINE = program(f"{FUSED} + float32(0) * math.sin(x[i]) * math.cos(y[i])")
NOT_MODELLED = program(top="import llvmlite")
THROUGH_LOCAL = program(
    f"kept = cuda.local.array(512, float32)\n{LOOP}\n    kept[i % 512] = x[i]\n    "
    + FORMULA.replace("x[i]", "kept[(i + out.size // 2**40) % 512]")
)
# Wherever it finds zeros, as it may well on a GPU, this is right.
LEFTOVERS = program(f"s = cuda.shared.array(1, float32)\n{FUSED} + min(float32(0), s[0])")
ONLY_FOR_REAL = "torch.cuda.memory_snapshot()"
REFERENCES = {
    f"{folder.name}_{exercise}": (answer_files(exercise, language), PASSES)
    for language in ("cuda", "triton")
    for folder in sorted((ROOT / "snippets").glob(f"*/exercise/answer-{language}"))
    for exercise in [folder.parents[1].name]
}
# A GPU isn't troubled with these.
STOPPED_EARLY = {"kernel_error", "syntax_error", "no_run"}
# The files, then the verdicts (correct, traffic, footprint) or else the first error's kind.
ANSWERS = {
    **{name: (answer_files(name), (True, True, True)) for name in SOLVED},
    "starter": (starter_files("warmup"), (True, False, False)),
    "allocation_on_import": (python(WASTEFUL["allocation_on_import"][-1]), (True, True, False)),
    "chunk_per_thread": (python(WASTEFUL["chunk_per_thread"][-1]), (True, False, True)),
    "no_bounds_guard": (python(INCORRECT["no_bounds_guard"][1]), "out_of_bounds"),
    "sine_with_a_stack": (python(SINE), (True, True, True)),
    "not_modelled": (python(NOT_MODELLED), (True, True, True)),
    "through_local_memory": (python(THROUGH_LOCAL), (True, False, True)),
    "row_in_local_memory": (slip("row_in_local_memory"), (True, False, True)),
    "warp_in_step": (slip("warp_in_step"), "race"),
    "last_as_maximum": (slip("last_as_maximum"), "wrong_value"),
    "rows_capped": (slip("rows_capped"), "dropped_tail"),
    "capped_beyond_every_case": (edited(slip("rows_capped"), "2048", "65535"), "dropped_tail"),
    "leftovers": (python(LEFTOVERS), "unwritten_read"),
    "refused": (python(NOT_MODELLED.replace("y[i]", "np.exp(y[i])")), "compile_error"),
    "state_left_as_it_was": (
        edited(answer_files("adamw"), "m[i], v[i] = mean, square", "m[i] = mean"),
        "unwritten_output",
    ),
    "cuda_starter": (starter_files("warmup", "cuda"), (True, False, False)),
    "triton_starter": (starter_files("warmup", "triton"), (True, False, False)),
    **IN_OTHER_LANGUAGES,
    **REFERENCES,
    "triton_beyond_the_tracer": (triton(top=ONLY_FOR_REAL), PASSES),
    "triton_eager_beyond_the_tracer": (
        triton(host="torch.add(y, x, alpha=alpha, out=out).mul_(beta)", top=ONLY_FOR_REAL),
        "eager_operator",
    ),
}


def faults_in(name, result):
    expected = ANSWERS[name][1]
    if isinstance(expected, str):
        seen = result.exit_code, [error.kind for error in result.errors[:1]], result.seconds
        ran = result.gpu or expected in STOPPED_EARLY
        return [] if ran and seen == (1, [expected], None) else [f"not {expected}: {seen}"]
    refused = "no_counters" in {warning.kind for warning in result.warnings}
    claims = {
        "correct": result.correct.passed == expected[0],
        "traffic": result.traffic.passed == expected[1] or (refused and not result.traffic.source),
        "footprint": result.footprint.passed == expected[2],
        "sources": result.footprint.source == "measured"
        and (result.traffic.source == "measured") != refused,
        "time": result.seconds is not None and result.seconds > 0,
        # Triton's is listed with no GPU, which needs host code that the tracer can run.
        "SASS": "there is no SASS" in text.render(result)
        if name == "triton_beyond_the_tracer"
        else result.listings and result.listings[0].sass,
        # Where a warp's lanes leave an unrolled loop at different trips, a few sectors are added.
        "count": name not in SOLVED
        or result.traffic.measured == pytest.approx(result.traffic.target, rel=1e-3),
    }
    return [claim for claim, holds in claims.items() if not holds]


def language_of(name):
    return next((one for one in ("cuda", "triton") if one in name), "python")


@pytest.mark.parametrize("languages", ["python", "cuda+triton"])
def test_verdicts_from_the_hardware(tmp_path, languages):
    """One test, as a check takes many seconds and they are all independent."""

    names = [name for name in ANSWERS if language_of(name) in languages.split("+")]

    def check(name):
        result = run_check(write(tmp_path / name, ANSWERS[name][0]), gpu=True, seconds=60)
        faults = faults_in(name, result)
        print(f"\n=== {name}: {faults or 'as expected'}\n{text.render(result, sass=False)}")
        return faults

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = dict(zip(names, pool.map(check, names), strict=True))
    assert not any(faults.values()), {name: found for name, found in faults.items() if found}
