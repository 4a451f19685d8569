import sys

from fuselab.snippet_loader import import_file, importable


def test_a_lesson_leaves_no_module_behind_for_the_next(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "shared_name.py").write_text(f"WHOSE = {name!r}")
        (tmp_path / name / "step.py").write_text("import first.shared_name, shared_name")
    for name in ("first", "second"):
        with importable(tmp_path / name, tmp_path):
            step = import_file(tmp_path / name / "step.py")
        assert name == step.shared_name.WHOSE
        assert not {"step", "shared_name", "first", "first.shared_name"} & sys.modules.keys()
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_library_that_a_snippet_imports_keeps_its_bytecode(monkeypatch, tmp_path):
    lesson, library = tmp_path / "lesson", tmp_path / "lesson/.venv/site-packages"
    library.mkdir(parents=True)
    (library / "slow_to_import.py").write_text("")
    (lesson / "neighbour.py").write_text("import slow_to_import")
    (lesson / "step.py").write_text("import neighbour")
    monkeypatch.syspath_prepend(library)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", None)
    finders = sys.meta_path[:]
    with importable(lesson):
        import_file(lesson / "step.py")
    del sys.modules["slow_to_import"]
    assert list(tmp_path.rglob("__pycache__")) == [library / "__pycache__"]
    assert sys.meta_path == finders
