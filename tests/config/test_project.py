import codecs
from pathlib import Path

import pytest

from sdgq.config import project
from sdgq.config.options import CollectOptions, ReadOptions, RunOptions
from sdgq.errors import InputError
from tests.support.endpoint import prompt_of
from tests.support.processes import rows_of
from tests.support.teachers import able, facts


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, model=RunOptions, /, **given):
        path = Path(given.get("config", "sdgq.yaml"))
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return project.load(model, given)

    return load


def test_init_then_bare_commands_and_flags_that_override(sdgq, endpoint):
    endpoint.script = lambda body: able()(prompt_of(body))
    sdgq.write("manuals/depot.md", facts(12))
    sdgq("init", "manuals/", *endpoint.flags)
    file = sdgq.folder / "sdgq.yaml"
    file.write_text(file.read_text().replace("# rows: 500", "rows: 5") + "mcq: true\n")
    assert "exists already" in sdgq("init", "manuals", code=2).stderr
    assert "12 facts" in sdgq("inspect").stdout
    sdgq("run", "--no-mcq")
    sdgq("run", "--no-mcq", "--rows", 7, "-o", "more")
    assert [len(rows_of(sdgq.folder / name)) for name in ("dataset", "more")] == [5, 7]


def test_every_line_that_init_leaves_as_a_comment_can_be_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("no: [1].md").write_text("")
    Path("sub").mkdir()
    path = project.write({"inputs": ("no: [1].md",), "config": "sub/p.yaml"})
    keys = {field: f"\n{field}: " for field in vars(RunOptions())}
    text = path.read_text()
    for field, line in keys.items():
        text = text.replace(f"\n# {field}: ", line)
    path.write_text(text)
    options = project.load(RunOptions, {"config": path})
    assert (options.rows, options.pipeline) == (500, "assistant")
    assert [Path(one).resolve() for one in (*options.inputs, options.output)] == [
        tmp_path / "no: [1].md",
        tmp_path / "sub/dataset",
    ]


def test_paths_start_at_the_file_and_names_stay_names(load, tmp_path):
    (tmp_path / "work/mine").mkdir(parents=True)
    text = "inputs: docs\noutput: out\npipeline: mine\nmodel: org/repo:Q4_0\nonly: ['*.md']\nbrief: /b.md"
    options = load(text, config="work/p.yaml")
    assert (options.inputs, options.output, options.pipeline) == (("work/docs",), Path("work/out"), "work/mine")
    assert (options.model, options.only, options.brief) == ("org/repo:Q4_0", ("*.md",), "/b.md")


def test_a_models_folder_keeps_its_quantization_and_an_endpoints_tag_makes_no_path(load, tmp_path):
    (tmp_path / "work/mine").mkdir(parents=True)
    assert load("model: mine:Q8_0", config="work/p.yaml").model == "work/mine:Q8_0"
    assert load("model: mine:latest", config="work/p.yaml").model == "mine:latest"
    written = project.write({"inputs": ("work",), "model": "work/mine:Q8_0", "config": "work/q.yaml"})
    assert "\nmodel: mine:Q8_0\n" in written.read_text()


def test_values_stay_as_they_were_typed_however_the_file_was_saved(load):
    text = "version: 1\r\nname: 007\r\nabout: no\r\nredact: yes\r\nrows:\r\n"
    for data in (codecs.BOM_UTF8 + text.encode(), text.encode("utf-16")):
        assert load(data) == RunOptions(name="007", about="no", redact=True)


def test_a_command_takes_the_keys_that_it_has(load):
    text = "inputs: [a]\nrows: 5\noutput: out"
    assert load(text, ReadOptions) == ReadOptions(("a",))
    assert load(text, CollectOptions) == CollectOptions(output=Path("out"))
    assert load(text, rows=None, inputs=["b"]) == RunOptions(("b",), output=Path("out"))


def test_a_table_in_a_project_of_documents_gets_only_its_model(load):
    options = load("inputs: [a]\nrows: 5\noutput: out\nmodel: m\nctx: 512", dataset="t.csv", prompt="p.txt")
    assert options == RunOptions(dataset="t.csv", prompt="p.txt", model="m", ctx=512)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("modle: m", "`modle`: there is no such key. The nearest is `model`."),
        ("--test-size: 0.1", "The nearest is `test_size`."),
        ("rows: many", "`rows`: 'many' is not a valid integer."),
        ("rows: [1, 2]", "`rows`: it takes a plain value"),
        ("about: {a: b}", "`about`: it takes plain values"),
        ("output: ''", "`output`: it is empty"),
        ("version: 2", "has version 2, and this sdgq reads 1"),
        ("api_key: hunter2", "SDGQ_ENDPOINT_KEY"),
        ("key: hunter2", "SDGQ_ENDPOINT_KEY"),
        ("endpoint_url: me:hunter2@127.0.0.1/v1", "SDGQ_ENDPOINT_KEY"),
        ("redis_url: redis://:hunter2@127.0.0.1", "SDGQ_REDIS_URL"),
        ("endpoint_url: http://127.0.0.1/v1?key=hunter2", "SDGQ_ENDPOINT_KEY"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, line, said):
    with pytest.raises(InputError, match=r"^sdgq\.yaml:3: ") as raised:
        load(f"# Ours\nseed: 1\n{line}\n")
    assert said in str(raised.value) and "hunter2" not in str(raised.value)


def test_init_writes_no_secret(tmp_path):
    with pytest.raises(InputError, match="SDGQ_ENDPOINT_KEY"):
        project.write({"inputs": (tmp_path,), "config": tmp_path / "p.yaml", "endpoint_url": "http://a:b@127.0.0.1"})
    assert not (tmp_path / "p.yaml").exists()


def test_collect_leaves_out_what_the_project_excludes(load):
    assert load("exclude: drop.txt", CollectOptions).exclude == Path("drop.txt")


@pytest.mark.parametrize(("given", "repo"), [({}, "me/mill"), ({"output": "data"}, "me/mill"), ({"output": "x"}, None)])
def test_only_the_projects_own_output_is_uploaded(load, given, repo):
    assert load("output: data\npush_to_hub: me/mill", **given).push_to_hub == repo
