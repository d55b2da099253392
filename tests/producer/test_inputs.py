import subprocess
from pathlib import Path

import pytest

from sdgq.files.tables import InputTable
from sdgq.producer import repositories
from sdgq.producer.datasets import slice_table
from sdgq.producer.inputs import is_pipeline_file, read_inputs

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
SKILL = "task_description: Reply  \nseed_examples:\n- question: Open?\n  answer: no\n\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def knowledge(path, repo="", commit="", pattern="*.md"):
    return write(path, f"{SKILL}document:\n  repo: '{repo}'\n  commit: '{commit}'\n  patterns: '{pattern}'\n")


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=T", "-c", "user.email=t@example.org", *arguments]
    return subprocess.check_output(command, text=True).strip()


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path / "cache"))
    folder = write(tmp_path / "repo" / "a.md", "First.").parent
    write(folder / "foundational_skills/old/qna.yaml", SKILL)
    (folder / "link.md").symlink_to(write(tmp_path / "outside.md", "Outside."))
    for command in ("init -qb main", "add .", "commit -qm one", "tag v1"):
        git(folder, *command.split())
    write(folder / "a.md", "Second.")
    git(folder, "commit", "-qam", "two")
    return folder


def test_leaves_share_one_fetch_and_links_stay_inside(tmp_path, repo, monkeypatch):
    fetches, fetch = [], repositories._fetch
    monkeypatch.setattr(repositories, "_fetch", lambda *arguments: fetches.append(fetch(*arguments)))
    commits = ["v1", git(repo, "rev-parse", "--short", "v1"), "main", ""]
    inputs = read_inputs([knowledge(tmp_path / f"{n}.yaml", repo, commit) for n, commit in enumerate(commits)])
    assert [unit.text for unit in inputs.units] == ["First.", "First.", "Second.", "Second."]
    assert len(fetches) == 1
    assert "link.md links outside" in inputs.warnings[0].message


def test_the_cache_serves_when_the_repository_is_gone(tmp_path, repo):
    file = knowledge(tmp_path / "k.yaml", repo, "main")
    units = read_inputs([file]).units
    repo.rename(tmp_path / "moved")
    again = read_inputs([file])
    assert again.units == units != []
    assert "cached commit" in again.warnings[0].message


@pytest.mark.parametrize(
    "fields", [{"repo": "--version"}, {"repo": "ext::true"}, {"repo": "r", "commit": "--all"}, {"pattern": "../*"}]
)
def test_a_file_cannot_give_options_or_leave_its_source(tmp_path, fields):
    (error,) = read_inputs([knowledge(tmp_path / "k.yaml", **fields)], with_documents=False).errors
    assert error.line in (7, 9)


def test_a_web_link_is_read_as_its_repository_and_shown_without_its_token():
    remote = repositories.parse_remote("https://me:token@example.org/o/r/tree/v2/docs", "", Path())
    assert (remote.shown, remote.revision, remote.folder) == ("https://example.org/o/r", "v2", "docs")


def test_taxonomy_base_picks_the_changed_leaves(repo):
    assert "no qna.yaml that changed" in read_inputs([repo], taxonomy_base="main").errors[0].message
    write(repo / "elsewhere/new.yml", SKILL)
    assert list(read_inputs([repo], taxonomy_base="v1").files) == ["elsewhere/new"]
    assert list(read_inputs([repo], taxonomy_base="empty").files) == ["elsewhere/new", "foundational_skills/old"]


def test_mixed_seeds_make_two_leaves_and_a_long_one_is_left_out(tmp_path):
    more = f"- {{question: A, answer: B, context: C}}\n- {{question: A, answer: {'word ' * 5000}}}\n"
    inputs = read_inputs([write(tmp_path / "s.yaml", SKILL + more)])
    assert [(unit.leaf, unit.seed) for unit in inputs.units] == [("s/freeform", 0), ("s/grounded", 0)]
    assert inputs.leaves[0].seeds[0].pairs[0].answer == "no"
    assert (inputs.warnings[0].line, "too long" in inputs.warnings[0].message) == (7, True)


def test_all_errors_come_at_once(tmp_path):
    pipeline = write(tmp_path / "knowledge.yaml", "blocks: []")
    seeds = write(tmp_path / "s.yaml", "seed_examples:\n- question: A\n- answer: B\n")
    errors = read_inputs([pipeline, seeds, tmp_path / "absent"]).errors
    assert [error.line for error in errors] == [None, 2, 3, None]
    assert is_pipeline_file(pipeline) and "--dataset" in errors[0].message


def test_slices_close_at_a_count_and_around_a_long_row():
    rows = [{"a": "x" * (7000 if index == 4 else 9)} for index in range(9)]
    units = slice_table(InputTable("t", ("a",), lambda: iter(rows)), limit=7, rows_per_job=3)
    assert [(unit.first_row, len(unit.rows)) for unit in units] == [(0, 3), (3, 1), (4, 1), (5, 2)]


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the shared corpus")
class TestCorpus:
    @pytest.mark.parametrize(
        ("folder", "leaves", "errors"), [("taxonomy", 16, 0), ("taxonomy-2024", 147, 0), ("schema-tests", 8, 2)]
    )
    def test_trees_validate(self, folder, leaves, errors):
        inputs = read_inputs([CORPUS / folder], with_documents=False)
        assert (len(inputs.leaves), len(inputs.errors)) == (leaves, errors)

    @pytest.mark.parametrize("name", ["phoenix.md", "phoenix.pdf"])
    def test_both_forms_give_the_same_prose(self, name):
        text = "\n".join(unit.text for unit in read_inputs([CORPUS / "documents" / name]).units)
        assert "atlas was in Johann Bayer's" in text
        assert "2.45 · 10^8" in text
