"""The run around the workers, with a scripted process standing in for the one on the GPU."""

import os
import pickle
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest

from fuselab.gpu import counters, machine
from fuselab.lessons import load_lesson
from fuselab.measure import plan, run
from fuselab.measure.keeping import keep_counts
from fuselab.measure.sizing import fitted_shape
from fuselab.records import read_record
from fuselab.worker import Worker
from helpers import ROOT, editing_json, replace_in

TASKS = """
import os, pickle, sys, time
from pathlib import Path
from fuselab import worker
from fuselab.errors import FuseLabError

def time_lesson(course, name, free_bytes, patience):
    worker.wait_for_turn()
    worker.allow(patience, "fused: checking")
    {script}
    return pickle.loads(Path(__file__).with_name("result").read_bytes())

def count(*_):
    worker.wait_for_turn()
    sys.exit("==ERROR== ERR_NVGPUCTRPERM - no permission")
"""


@pytest.fixture
def rig(course, monkeypatch, tmp_path):
    path = course.records / "nvidia-h200/warmup.json"
    record = read_record(path)
    fresh = read_record(path)
    for variant in fresh.cases["large"].variants.values():
        variant.counters = None
    fields = "cases", "size_sweeps", "skipped", "copy_bytes_per_second"
    (tmp_path / "result").write_bytes(pickle.dumps({f: getattr(fresh, f) for f in fields}))
    # It stands in for ncu by running the command that follows its own options.
    (tmp_path / "ncu").write_text(
        "#!/bin/sh\n[ $# = 1 ] && exit\n"
        f'until [ "$1" = "{sys.executable}" ]; do shift; done\nexec "$@"'
    )
    (tmp_path / "ncu").chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(run, "_TASKS", "scripted")
    monkeypatch.setattr(machine, "free_bytes", lambda: 64 << 30)
    monkeypatch.setattr(machine, "software_versions", dict)
    monkeypatch.setattr(counters, "find_tool", lambda _: None)

    def measure(script="", gpu=None, use_counters=True):
        (tmp_path / "scripted.py").write_text(TASKS.format(script=script))
        measuring = run.MeasuringRun(
            course, gpu or record.gpu, course.records, use_counters, lambda _: None
        )
        [outcome] = measuring.measure(["warmup"])
        return outcome

    return SimpleNamespace(measure=measure, path=path, record=record, before=path.read_bytes())


@pytest.mark.parametrize(
    ("ncu", "reason"), [(None, "(ncu) is not installed"), ("ncu", "ERR_NVGPUCTRPERM")]
)
def test_without_counters_the_rest_is_recorded(rig, monkeypatch, tmp_path, ncu, reason):
    monkeypatch.setattr(counters, "find_tool", lambda _: ncu and str(tmp_path / ncu))
    rig.path.unlink()
    summary = rig.measure().summary()
    assert reason in summary and "no counts" in summary
    written = read_record(rig.path)
    fused = written.cases["large"].variants["fused"]
    assert reason in written.counters_missing
    assert fused.counters is None and fused.timing.seconds > 0
    assert (written.counted_at, written.counts_are_kept) == (None, False)


def counts_in(record):
    return {name: found.counters for name, found in record.cases["large"].variants.items()}


def test_runs_without_counters_keep_the_same_codes_counts_with_their_date(rig):
    for use_counters in (True, False):
        summary = rig.measure(use_counters=use_counters).summary()
        written = read_record(rig.path)
        assert f"kept the same code's counts from {rig.record.measured_at:%Y-%m-%d}" in summary
        assert counts_in(written) == counts_in(rig.record) and written.uncounted == []
        assert written.counted_at == rig.record.measured_at != written.measured_at
        assert written.counted_with == rig.record.versions != written.versions


def test_edited_code_keeps_no_count(rig, course):
    replace_in(course.snippets / "warmup/fused.py", "1024", "512")
    assert "no counts for fused, so" in rig.measure().summary()
    assert counts_in(read_record(rig.path)) == counts_in(rig.record) | {"fused": None}


def test_counts_at_another_size_are_not_kept(rig):
    with editing_json(rig.path) as data:
        data["cases"]["large"]["shape"]["n"] //= 2
    assert not rig.measure().record.has_counts


def test_a_language_that_could_not_run_keeps_its_counts_and_spoils_no_others(tmp_path):
    shutil.unpack_archive(ROOT / "tests/data/format-1.zip", tmp_path)
    earlier = read_record(tmp_path / "docs/records/nvidia-h200/sector-counts.json")
    record = earlier.model_copy(deep=True, update={"counted_at": None})
    record.scripts["gather"].load_sectors, record.scripts["stencil"].load_sectors = None, 7
    keep_counts(record, earlier)
    assert record.scripts["gather"] == earlier.scripts["gather"]
    assert (record.scripts["stencil"].load_sectors, record.counted_at) == (7, earlier.counted_at)


def test_scripts_keep_their_counts_too(tmp_path):
    shutil.unpack_archive(ROOT / "tests/data/format-1.zip", tmp_path)
    earlier = read_record(tmp_path / "docs/records/nvidia-h200/sector-counts.json")
    blank = {"load_sectors": None, "store_sectors": None}
    scripts = {name: count.model_copy(update=blank) for name, count in earlier.scripts.items()}
    scripts["gather"].fingerprint = "edited"
    record = earlier.model_copy(update={"scripts": scripts, "counted_at": None})
    keep_counts(record, earlier)
    assert (record.uncounted, record.counted_at) == (["gather"], earlier.measured_at)
    assert record.scripts["stencil"] == earlier.scripts["stencil"]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("raise FuseLabError('fused.py gave a wrong result')", "fused.py gave a wrong result"),
        ("os._exit(11)", "crashed (exit status 11) at 'fused: checking'"),
    ],
)
def test_a_failure_is_explained_and_leaves_the_earlier_record(rig, script, message):
    assert message in rig.measure(script).failure
    assert rig.path.read_bytes() == rig.before


def test_a_worker_that_hangs_is_stopped(rig, monkeypatch):
    monkeypatch.setattr(run, "PATIENCE_SECONDS", 1)
    assert "hung" in rig.measure("time.sleep(600)").failure
    assert rig.path.read_bytes() == rig.before


def test_a_second_gpu_adds_a_record_and_removes_none(rig, course):
    rig.measure(gpu=rig.record.gpu.model_copy(update={"id": "other", "name": "Other"}))
    assert read_record(course.records / "other/warmup.json").gpu.name == "Other"
    assert rig.path.read_bytes() == rig.before


def test_stale_picks_only_what_this_gpu_has_not_run(rig, course, monkeypatch):
    monkeypatch.setattr(plan, "find_gpu", lambda: rig.record.gpu)
    assert plan.plan_run(course, [], True, None).names == []
    assert plan.plan_run(course, [], False, None).names == ["warmup"]
    replace_in(course.snippets / "warmup/fused.py", "1024", "512")
    assert plan.plan_run(course, [], True, None).names == ["warmup"]


@pytest.mark.parametrize(("gibibytes", "power"), [(80, 28), (12, 28), (7, 27), (2, 25)])
def test_a_small_gpu_gets_smaller_sizes(course, gibibytes, power):
    lesson = load_lesson(course, "warmup")
    assert fitted_shape(lesson, "large", gibibytes << 30) == {"n": 2**power}


def test_stale_picks_a_record_without_counts_if_it_can_count(rig, course, monkeypatch):
    monkeypatch.setattr(plan, "find_gpu", lambda: rig.record.gpu)
    rig.path.unlink()
    rig.measure()
    assert plan.plan_run(course, [], True, None).names == ["warmup"]
    assert plan.plan_run(course, [], True, None, counting=False).names == []


TURNS = """
import time
from fuselab import worker

def work(log, name, other):
    def note(what):
        with log.open("a") as file:
            file.write(f"{name} {what}\\n")

    worker.wait_for_turn()
    note("in")
    time.sleep(0.1)
    note("out")
    with worker.aside(), worker.aside():
        while f"{other} in" not in log.read_text():
            time.sleep(0.01)
    note("in")
    time.sleep(0.1)
    note("out")
    return name
"""


def test_a_worker_that_steps_aside_lends_its_turn_and_none_overlap(monkeypatch, tmp_path):
    (tmp_path / "turns.py").write_text(TURNS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    log, lock = tmp_path / "log", threading.Lock()
    with (
        ThreadPoolExecutor() as pool,
        Worker("turns:work", log, "a", "b") as first,
        Worker("turns:work", log, "b", "a") as second,
    ):
        assert list(pool.map(lambda one: one.finish(lock=lock), (first, second))) == ["a", "b"]
    notes = [line.split() for line in log.read_text().splitlines()]
    assert [what for _, what in notes] == ["in", "out"] * 4
    assert all(one[0] == next_[0] for one, next_ in zip(notes[::2], notes[1::2], strict=True))
    assert notes[0][0] != notes[2][0]


def test_a_launcher_and_the_script_around_it_rest_while_their_worker_waits():
    script = ["sh", "-c", '"$@"; exit', "script"]
    with Worker("fuselab.worker:wait_for_turn", launcher=[*script, *script]) as waiting:
        outer = psutil.Process(waiting._process.pid)
        waiting.wait_until_ready(print)
        launchers, deadline = [outer, *outer.children()], time.monotonic() + 30
        while any(one.status() != psutil.STATUS_STOPPED for one in launchers):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert waiting.finish() is None
        assert waiting._process.returncode == 0
