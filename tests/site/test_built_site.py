"""The real site's HTML."""

import json
import re
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from helpers import ROOT


@pytest.fixture(scope="module")
def pages(built_site):
    files = built_site.rglob("index.html")
    return {f.resolve(): BeautifulSoup(f.read_text(encoding="utf-8"), "html.parser") for f in files}


def test_every_link_is_relative_and_leads_to_a_file_and_an_anchor(pages):
    ids = {file: {tag["id"] for tag in page.select("[id]")} for file, page in pages.items()}
    broken = []
    for file, page in pages.items():
        for tag in page.select("[href], [src]"):
            url = urlsplit(tag.get("href", tag.get("src")))
            if url.scheme or url.netloc:
                if tag.name != "a" and "canonical" not in tag.get("rel", []):
                    broken.append((file, "loads from another host", url))
                continue
            target = (file.parent / unquote(url.path)).resolve() if url.path else file
            target = target / "index.html" if target.is_dir() else target
            if url.path.startswith("/") or not target.is_file():
                broken.append((file, "no such file", url))
            elif url.fragment and target in ids and unquote(url.fragment) not in ids[target]:
                broken.append((file, "no such anchor", url))
    assert len(pages) > 15 and broken == []


def test_every_released_address_still_has_its_page(built_site):
    released = (ROOT / "tests/data/released-pages.txt").read_text(encoding="utf-8").split()
    assert len(released) > 40
    assert [url for url in released if not (built_site / f".{url}index.html").is_file()] == []


def test_every_page_is_under_200_kb(pages):
    assert {file: size for file in pages if (size := file.stat().st_size) >= 200_000} == {}


def test_the_navigation_is_short_and_the_home_page_has_its_lessons_in_order(built_site, pages):
    home = pages[(built_site / "index.html").resolve()]
    assert len(home.select(".md-nav--primary > ul > li")) <= 12
    nav = [link["href"] for link in home.select(".md-nav--primary li a[href]:not([href^='#'])")]
    path = [link["href"] for link in home.select(".path a:not(.term)")]
    assert path == nav[1 : nav.index("exercises/")]


def test_no_macro_is_left_unfilled_and_every_image_has_alt_text(pages):
    for file, page in pages.items():
        prose = " ".join(t for t in page.article.strings if not t.find_parent(["code", "pre"]))
        assert not re.search(r"fuselabblock|\{\{|\{%|!!! |\?\?\? ", prose), file
        assert all(len(image.get("alt", "")) > 20 for image in page.article.select("img")), file


def test_no_page_types_a_time_or_a_bandwidth():
    written_by_benchmarks = ROOT / "docs/reference/speed.md"
    for page in set((ROOT / "docs").rglob("*.md")) - {written_by_benchmarks}:
        typed = re.findall(r"\d\s?(?:µs|ms|GB/s|TB/s|TFLOP/s)\b", page.read_text(encoding="utf-8"))
        assert typed == [], page


def test_every_typed_prediction_has_a_folded_answer_to_open(pages):
    forms = [(file, form) for file, page in pages.items() for form in page.select(".prediction")]
    assert len(forms) > 15
    for file, form in forms:
        assert form.find_parent(class_="question").find_next_sibling().name == "details", file


def test_a_question_that_gives_a_bandwidth_gives_a_size_in_the_same_units(pages):
    for file, page in pages.items():
        for text in (question.text for question in page.select(".question")):
            if "GB/s" in text and re.search("[KMG]iB", text):
                assert re.search(r"\d GB(?!/s)", text), file


def test_the_notebook_ran_and_is_an_ordinary_light_page(built_site, pages):
    file = built_site / "sleep/index.html"
    page = pages[file.resolve()]
    outputs = " ".join(output.text for output in page.select(".cell-output"))
    assert "40 accesses took" in outputs and "20 accesses took" in outputs
    assert page.select_one('.chart img[src$="#only-dark"]')
    assert page.article.select_one('a[href="../warmup/"]')


def test_the_notebooks_download_has_its_code_and_nothing_of_the_site(built_site):
    cells = json.loads((built_site / "sleep/sleep.ipynb").read_text(encoding="utf-8"))["cells"]
    text = "".join("".join(cell["source"]) for cell in cells)
    assert "class SlowMemory" in text and "{{" not in text and ".md)" not in text


def test_search_indexes_the_notebooks_code_once(built_site):
    index = json.loads((built_site / "search/search_index.json").read_text(encoding="utf-8"))
    assert sum(entry["text"].count("class SlowMemory") for entry in index["docs"]) == 1


def test_every_claim_holds_and_every_chart_title_is_checked(pages):
    """On the GPU that its page opens on. Each fault names its page and line."""
    faults = [item.text for page in pages.values() for item in page.select(".to-mend li")]
    assert not faults, "\n".join(faults)
