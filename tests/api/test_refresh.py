"""A colleague has the sources and the output folder, and nothing else."""

import json
import shutil
from collections import Counter
from io import BytesIO

import pytest
from PIL import Image

from sdgq.api.auxiliary import AuxiliaryRuns
from sdgq.broker.local import LocalServer
from tests.collector.texts import files_with
from tests.support.endpoint import prompt_of
from tests.support.examples import all_rounder
from tests.support.processes import EXAMPLES, data_files, rejections_of
from tests.support.teachers import able, facts, sentence


@pytest.fixture
def docs(write):
    write("docs/mill.md", facts(12, "Mill"))
    write("docs/wharf.md", facts(6, "Wharf"))
    return write("docs/depot.md", facts(12)).parent


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def crates(text):
    return {
        (name, n)
        for name in ("Depot", "Mill", "Wharf", "Yard")
        for n in range(12)
        if f"{name} crate number {n} " in text
    }


@pytest.mark.parametrize("options", [{}, {"rows": 20}, {"rows": 45}, {"test_size": 0.3, "split_by": "question"}])
def test_with_no_change_nothing_is_asked_and_the_files_are_the_same(machine, docs, options):
    first, second = machine(), machine()
    first.run(docs, **options)
    before = data_files(docs.parent / "out")
    second.run(docs, **options)
    assert first.prompts and not second.prompts and data_files(docs.parent / "out") == before
    assert second.summary.changes == ["Sources: none changed.", "Rows: 0 added, 0 changed, 0 removed."]
    assert json.loads((docs.parent / "out/manifest.json").read_text())["models"][0]["name"] == "scripted"


def test_only_the_changed_sections_are_asked_and_the_end_says_what_changed(machine, docs, write):
    machine().run(docs)
    edit(docs / "depot.md", "504 copper", "904 copper")
    (docs / "wharf.md").unlink()
    write("docs/yard.md", facts(2, "Yard"))
    colleague = machine()
    rows = colleague.run(docs)
    assert crates(colleague.sent) == {("Depot", 3), ("Depot", 4), ("Depot", 5), ("Yard", 0), ("Yard", 1)}
    assert colleague.summary.changes == [
        "Sources: changed depot.md; added yard.md; removed wharf.md.",
        "Rows: 2 added, 1 changed, 6 removed.",
    ]
    assert rows == machine().run(docs, output=docs.parent / "afresh")


def test_under_a_row_target_a_new_document_gets_its_share_and_the_rest_is_free(machine, docs, write):
    before = machine().run(docs, rows=15)
    write("docs/yard.md", facts(12, "Yard"))
    colleague = machine()
    rows = colleague.run(docs, rows=15)
    assert {name for name, _ in crates(colleague.sent)} == {"Yard"}
    sources = Counter(row["source"] for row in rows)
    assert len(rows) == 15 and len(sources) == 4 and 4 <= sources["yard.md"] <= 7
    assert all(row in before for row in rows if row["source"] != "yard.md")
    last = machine()
    assert last.run(docs, rows=15) == rows and not last.prompts


@pytest.mark.parametrize(
    ("identity", "options"), [({"name": "other"}, {}), (None, {"seed": 1}), (None, {"about": "Us"})]
)
def test_another_model_or_setting_reuses_nothing(machine, docs, identity, options):
    machine(identity={}).run(docs)
    colleague = machine(identity=identity or {})
    colleague.run(docs, **options)
    assert len(crates(colleague.sent)) == 30


def test_an_exclusion_holds_for_free_and_ends_with_its_file(machine, docs, write):
    [gone] = (row for row in machine().run(docs) if "Depot crate number 3 " in row["answer"])
    ids = write("ids.txt", gone["span_id"])
    rows, colleague = machine().run(docs, exclude=ids), machine()
    assert colleague.run(docs, exclude=ids) == rows and len(rows) == 29 and not colleague.prompts
    assert not files_with(gone["answer"], docs.parent / "out")
    assert gone in machine().run(docs)


@pytest.mark.parametrize("name", ["exclude", "decontaminate", "test_size"])
def test_a_refresh_warns_before_it_trains_on_what_was_held_out(machine, write, caplog, name):
    manual, user = write("depot.md", facts(12)), machine()
    held_out = {name: 0.5 if name == "test_size" else write("held.txt", "0123456789abcdef")}
    for options, warns in ((held_out, False), (held_out, False), ({}, True)):
        user.run(manual, **options)
        assert (f"was written with --{name.replace('_', '-')}" in caplog.text) is warns


def test_a_masked_secret_is_not_in_the_folder_and_its_section_is_free(machine, docs):
    edit(docs / "depot.md", "## Part 3", "The admin password: Tr0ub4dor-x9!kQ\n\n## Part 3")
    machine().run(docs)
    (colleague := machine()).run(docs)
    assert not colleague.prompts and not files_with("Tr0ub4dor", docs.parent / "out")


def test_a_refusal_is_checked_again_once_there_is_new_text(machine, write):
    manual = write("docs/manual.md", (EXAMPLES / "manual.md").read_text())
    runs = [machine(lambda prompt: all_rounder({"prompt": prompt})) for _ in range(3)]
    for one in runs[:2]:
        one.run(manual.parent, pipeline="assistant")
    write("docs/yard.md", facts(1, "Yard"))
    runs[2].run(manual.parent, pipeline="assistant")
    assert not runs[1].prompts
    assert sum("Decline: " in one for one in runs[2].prompts) >= sum("Decline: " in one for one in runs[0].prompts) > 0


def test_a_table_pays_for_its_new_rows_and_for_those_that_failed(machine, write):
    def options(count):
        return {
            "dataset": str(write("t.csv", "n\n" + "\n".join(map(str, range(count))))),
            "prompt": str(write("p.txt", "{{ n }}")),
        }

    machine(lambda prompt: "" if prompt == "0" else "Fine").run(**options(200))
    colleague = machine(lambda prompt: "Fine")
    assert len(colleague.run(**options(201))) == 201
    assert {"0", "200"} <= set(colleague.prompts) and len(colleague.prompts) < 50


def test_only_new_pictures_are_read_and_no_secret_in_one_is_kept(machine, tmp_path, monkeypatch):
    texts = {1: "Depot crate number 1 holds 501 copper bolts.", 2: "The admin password: Tr0ub4dor-x9!kQ"}
    read, folder = [], tmp_path / "scans"

    def caption(self, model, pictures):
        read.append([Image.open(BytesIO(png)).width // 200 for png, _ in pictures])
        return [texts.get(number, "Mill crate number 2 holds 502 copper bolts.") for number in read[-1]]

    monkeypatch.setattr(AuxiliaryRuns, "caption", caption)
    monkeypatch.setattr("sdgq.producer.ocr.find_tesseract", lambda: None)
    folder.mkdir()
    for numbers in ((1, 2), (3,)):
        for number in numbers:
            Image.effect_noise((200 * number, 200), 50).save(folder / f"{number}.png")
        rows = (user := machine()).run(folder, vision_model="eyes")
        assert not files_with("Tr0ub4dor", tmp_path / "out")
    assert read == [[1, 2], [2, 3]] and crates(user.sent) == {("Mill", 2)} and len(rows) >= 2


def test_a_damaged_folder_only_costs_its_requests(machine, docs):
    machine().run(docs)
    (docs.parent / "out/.sdgq/run-0.gz").write_text("Damaged")
    assert len(machine().run(docs)) == 30


def test_a_copy_of_the_project_is_refreshed_by_a_bare_run(sdgq, endpoint, tmp_path, monkeypatch):
    endpoint.script = lambda body: able()(prompt_of(body))
    sdgq.write("mine/docs/depot.md", facts(9))
    sdgq("init", "mine", "--config", "mine/sdgq.yaml", *endpoint.flags)
    assert "Warning" not in sdgq("run", "--config", "mine/sdgq.yaml").stderr
    sdgq.folder = shutil.copytree(tmp_path / "mine", tmp_path / "theirs")
    edit(sdgq.folder / "docs/depot.md", "500 copper", "900 copper")
    endpoint.bodies.clear()
    monkeypatch.setenv("SDGQ_HOME", str(tmp_path / "their home"))
    try:
        said = sdgq("run").stdout
    finally:
        LocalServer().down()
    assert crates(str(endpoint.bodies)) == {("Depot", 0), ("Depot", 1), ("Depot", 2)}
    assert said.splitlines()[1:] == ["Sources: changed docs/depot.md.", "Rows: 0 added, 1 changed, 0 removed."]


def test_rows_that_name_a_product_go_when_it_is_renamed_in_another_section(machine, write):
    for name in ("Aquila", "Borealis"):
        opening = " ".join(f"Every garden {name} pump has 2 {part}." for part in ("hoses", "valves", "wheels"))
        manual = write("docs/pump.md", f"# User manual\n\n{opening}\n\n## Power\n\nThe motor draws 800 watts.")
        asked = f"What does the {name} motor draw?"
        rows = machine(able(lambda prompt, asked=asked: asked if "motor" in sentence(prompt) else "Why?")).run(
            manual.parent
        )
        assert [row["question"] for row in rows if "800" in row["answer"]] == [asked]
    assert not files_with("Aquila", manual.parents[1] / "out")


def test_no_text_of_a_removed_document_stays_as_the_reason_for_a_rejection(machine, write):
    def script(prompt):
        if "\nAsk about: " in prompt:
            return "Could I rent a copper crate from you?"
        return "Yes" if "answer the message?" in prompt else all_rounder({"prompt": prompt})

    manual = write("docs/manual.md", (EXAMPLES / "manual.md").read_text())
    yard = write("docs/yard.md", facts(1, "Yard"))
    machine(script).run(manual.parent, pipeline="assistant")
    rejections = rejections_of(out := manual.parents[1] / "out")
    assert any(one["source"] == "manual.md" and "Yard crate" in one["detail"] for one in rejections)
    yard.unlink()
    machine(script).run(manual.parent, pipeline="assistant")
    assert not files_with("Yard crate", out)


def test_an_exclusion_also_ends_on_the_machine_that_got_it_with_the_folder(machine, docs, write):
    rows = machine().run(docs)
    ids, colleague = write("ids.txt", rows[3]["span_id"]), machine()
    machine().run(docs, exclude=ids)
    assert len(colleague.run(docs, exclude=ids)) == 29
    assert colleague.run(docs) == rows


def test_the_rows_that_a_colleague_added_for_a_review_are_not_asked_again(machine, docs, write):
    user = machine()
    verdicts = (json.dumps({"id": row["id"], "verdict": "drop"}) for row in user.run(docs, rows=12)[:6])
    write("out/review.jsonl", "\n".join(verdicts))
    rows = machine().run(docs, rows=12)
    assert user.run(docs, rows=12) == rows and len(rows) == 12 and not user.prompts


@pytest.mark.parametrize("keeps_first", [True, False])
def test_a_table_is_asked_again_when_its_secrets_are_shown_or_masked(machine, write, keeps_first):
    table, prompt = write("t.csv", "n\nThe admin password: Tr0ub4dor-x9!kQ"), write("p.txt", "{{ n }}")
    for keeps in (keeps_first, not keeps_first):
        [row] = machine(lambda prompt: prompt).run(dataset=str(table), prompt=str(prompt), keep_secrets=keeps)
        assert ("Tr0ub4dor" in row["output"]) is keeps


def test_a_run_whose_jobs_are_all_known_ends_though_another_worker_has_the_fleets_turn(machine, docs):
    rows, colleague = machine().run(docs, rows=12), machine()
    colleague.bench.redis.set("sdgq:fleet:turn", "another worker")
    assert colleague.run(docs, rows=12) == rows
