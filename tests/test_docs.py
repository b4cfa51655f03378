import re
import shutil
from pathlib import Path

import pytest

from helpers import recording, signing
from signscribe.training.recipe import load_recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_in_a_page_runs(page, corpus, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for source, name in ((corpus, "runs/demo/corpus"), (corpus, "corpora/synthetic"), (model, "runs/demo/model")):
        shutil.copytree(source, name)
    shutil.copytree(model, "my-lab/my-model")  # the tests of publishing load by name from a stand-in Hub
    signing().save("signing.npz")
    signing("HELP").save("other.npz")
    recording([signing(), signing("HELP")])[0].save("recording.npz")
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert "signscribe" in names or "CrossModalFusion" in names


def test_the_example_recipe_loads(tmp_path):
    (tmp_path / "mine.yaml").write_text(*blocks(ROOT / "docs/training.md", "yaml"))
    assert load_recipe(tmp_path / "mine.yaml").training["learning_rate"] == 5e-4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert anchor in {"", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)}
