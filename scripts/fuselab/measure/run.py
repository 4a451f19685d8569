"""Measures lessons: they compile side by side, and take the GPU one at a time."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from typing import Any

import psutil

from fuselab.course import Course
from fuselab.errors import FuseLabError
from fuselab.gpu import counters, machine
from fuselab.gpu.counters import CountersUnavailableError
from fuselab.lessons import load_lesson
from fuselab.measure.keeping import keep_counts
from fuselab.measure.sizing import most_bytes
from fuselab.records import (
    SECTOR_COUNTS,
    Counters,
    Gpu,
    LessonRecord,
    Record,
    ScriptCount,
    SectorCountsRecord,
    read_record,
    record_path,
    write_record,
)
from fuselab.results import current_fingerprints
from fuselab.worker import NotStartedError, Stopped, Worker

# What one lesson's two waiting workers may hold, on the host and on the GPU alike.
BYTES_PER_LESSON = 5 << 30
# No single step takes anywhere near this long, unless a kernel never ends.
PATIENCE_SECONDS = 600
_TASKS = "fuselab.measure.tasks"
# With fewer, a lesson that is compiling would slow the launches of one that is being timed.
CORES_PER_LESSON = 2
# The workers run side by side, so none may take every core.
_SETTINGS = {
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "2",
    "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
}


@dataclass(frozen=True)
class Outcome:
    name: str
    record: Record | None = None
    failure: str | None = None

    def summary(self) -> str:
        if self.record is None:
            return f"{self.name} FAILED, and any earlier record of it is kept: {self.failure}"
        notes = []
        if self.record.counters_missing:
            notes.append(f"no counters: {self.record.counters_missing}")
        if self.record.counts_are_kept:
            notes.append(f"kept the same code's counts from {self.record.counted_at:%Y-%m-%d}")
        if uncounted := self.record.uncounted:
            which = f" for {', '.join(uncounted)}" if self.record.has_counts else ""
            notes.append(f"it has no counts{which}, so it can't be published")
        if isinstance(self.record, LessonRecord):
            notes += [f"skipped {name}: {why}" for name, why in self.record.skipped.items()]
        return "; ".join([f"{self.name} recorded", *notes])


@dataclass
class _Pending:
    name: str
    fingerprints: dict[str, str]
    report: Path
    warm_caches: bool = False
    most_bytes: int = BYTES_PER_LESSON
    variants: int = 0  # summed over its cases
    timer: Worker | None = None
    counter: Worker | None = None
    counters_missing: str | None = None


class MeasuringRun:
    def __init__(
        self, course: Course, gpu: Gpu, out: Path, use_counters: bool, show: Callable[[str], None]
    ) -> None:
        self.course, self.gpu, self.out = course, gpu, out
        self.use_counters, self.show = use_counters, show
        self.free_bytes = machine.free_bytes()
        self.versions = machine.software_versions()
        self._gpu_turn = threading.Lock()

    def measure(self, names: Sequence[str]) -> Iterator[Outcome]:
        """Write each record as soon as it is whole. A failure leaves the earlier one in place."""
        room = min(self.free_bytes, psutil.virtual_memory().available) // BYTES_PER_LESSON
        together = max(1, min(room, 2 * (os.cpu_count() or 1)))
        for first in range(0, len(names), together):
            with ExitStack() as cleanup:
                folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="fuselab-")))
                group = [self._start(n, folder, cleanup) for n in names[first : first + together]]
                for pending in group:
                    for worker in filter(None, (pending.timer, pending.counter)):
                        worker.wait_until_ready(self._showing(pending))
                yield from map(self._finish, self._as_they_end(group))

    def _as_they_end(self, group: list[_Pending]) -> Iterator[_Pending]:
        """A few lessons are under way at once, so that one has the GPU while others compile."""
        free = machine.free_bytes()
        largest = sorted((pending.most_bytes for pending in group), reverse=True)
        room = sum(total <= free for total in accumulate(largest))
        # Those with the most to compile go first, or they would be left to finish alone.
        group = sorted(group, key=lambda pending: -pending.variants)
        pool = ThreadPoolExecutor(max(1, min(room, (os.cpu_count() or 1) // CORES_PER_LESSON)))
        try:
            for ended in as_completed([pool.submit(self._take_turns, one) for one in group]):
                yield ended.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # its threads end with their workers

    def _take_turns(self, pending: _Pending) -> _Pending:
        with suppress(Stopped, FuseLabError, OSError):  # `_finish` meets it again, and reports it
            for worker in filter(None, (pending.timer, pending.counter)):
                worker.finish(self._showing(pending), self._gpu_turn)
        return pending

    def _showing(self, pending: _Pending) -> Callable[[str], None]:
        return lambda step: self.show(f"{pending.name}: {step}")

    def _fingerprints(self, name: str) -> dict[str, str]:
        lessons = {} if name == SECTOR_COUNTS else {name: load_lesson(self.course, name)}
        return current_fingerprints(self.course, lessons, name)

    def _start(self, name: str, folder: Path, cleanup: ExitStack) -> _Pending:
        def start(task: str, launcher: Sequence[str] = ()) -> Worker:
            call = f"{_TASKS}:{task}", self.course, name, self.free_bytes, PATIENCE_SECONDS
            return cleanup.enter_context(Worker(*call, launcher=launcher, settings=_SETTINGS))

        pending = _Pending(name, self._fingerprints(name), folder / f"{name}.ncu-rep")
        if name != SECTOR_COUNTS:
            lesson = load_lesson(self.course, name)
            pending.warm_caches = lesson.warm_caches
            pending.most_bytes = most_bytes(lesson)
            pending.variants = sum(len(lesson.variants_of(case)) for case in lesson.cases)
            pending.timer = start("time_lesson")
        try:
            if not self.use_counters:
                raise CountersUnavailableError("they were turned off with --no-counters")
            launcher = counters.profiler_command(
                pending.report, counters.RECORDED, pending.warm_caches, self.gpu.capability
            )
            pending.counter = start("count", launcher)
        except CountersUnavailableError as reason:
            pending.counters_missing = str(reason)
        return pending

    def _finish(self, pending: _Pending) -> Outcome:
        try:
            record = self._lesson(pending) if pending.timer else self._scripts(pending)
            if self._fingerprints(pending.name) != pending.fingerprints:
                raise FuseLabError(f"{pending.name} was edited while it was being measured.")
            self._date_counts(record, record_path(self.out, self.gpu.id, pending.name))
            write_record(self.out, record)
        except Stopped as stop:
            return Outcome(pending.name, failure=_failure(pending.name, stop))
        except (FuseLabError, OSError) as error:
            return Outcome(pending.name, failure=str(error))
        finally:
            if pending.counter:
                pending.counter.stop()
        return Outcome(pending.name, record)

    def _date_counts(self, record: Record, earlier: Path) -> None:
        if record.has_counts:
            record.counted_at, record.counted_with = record.measured_at, record.versions
        if record.counters_missing and earlier.exists():
            keep_counts(record, read_record(earlier))

    def _lesson(self, pending: _Pending) -> Record:
        assert pending.timer
        measured = pending.timer.finish(self._showing(pending))
        for (case, variant), counted in self._counted(pending):
            measured["cases"][case].variants[variant].counters = counted
        return LessonRecord(
            lesson=pending.name,
            fingerprints=pending.fingerprints,
            warm_caches=pending.warm_caches,
            **self._provenance(pending),
            **measured,
        )

    def _scripts(self, pending: _Pending) -> Record:
        counted = dict(self._counted(pending))
        if pending.fingerprints.keys() - counted and not pending.counters_missing:
            pending.counters_missing = "some scripts need nvcc, or PyTorch and Triton"
        scripts = {
            name: ScriptCount(
                fingerprint=fingerprint,
                load_sectors=counted[name].load_sectors if name in counted else None,
                store_sectors=counted[name].store_sectors if name in counted else None,
            )
            for name, fingerprint in pending.fingerprints.items()
        }
        return SectorCountsRecord.model_validate(self._provenance(pending) | {"scripts": scripts})

    def _counted(self, pending: _Pending) -> list[tuple[Any, Counters]]:
        """Each section's key and counters. If the profiler fails, none, and the reason is kept."""
        if (worker := pending.counter) is None:
            return []
        try:
            keys = worker.finish(self._showing(pending))
            sections = counters.read_sections(
                pending.report, worker.log, counters.RECORDED, len(keys)
            )
            return list(zip(keys, map(Counters.model_validate, sections), strict=True))
        except CountersUnavailableError as reason:
            pending.counters_missing = str(reason)
        except (Stopped, NotStartedError):
            pending.counters_missing = counters.why_no_counters(worker.log)
        except FuseLabError:
            # With no timed run to vouch for the code, its own failure is no fault of the profiler.
            if not pending.timer and "ERR_NVGPU" not in worker.log:
                raise
            pending.counters_missing = counters.why_no_counters(worker.log)
        return []

    def _provenance(self, pending: _Pending) -> dict[str, Any]:
        return {
            "gpu": self.gpu,
            "measured_at": datetime.now(UTC).replace(microsecond=0),
            "versions": self.versions,
            "counters_missing": pending.counters_missing,
        }


def _failure(name: str, stop: Stopped) -> str:
    if stop.kind == "out_of_time":
        return f"{name} hung at '{stop.doing}', and was stopped."
    tail = "\n".join(stop.log.splitlines()[-12:])
    return f"{name} crashed (exit status {stop.status}) at '{stop.doing}'.\n{tail}".strip()
