"""The docs' examples and links, and the deployment files."""

import re
import shlex
import subprocess
import sys

import pytest
import yaml

from sdgq.cli import main
from sdgq.pipeline.registry import BUILT_IN_BLOCKS
from tests.support.endpoint import prompt_of
from tests.support.processes import EXAMPLES, ROOT, rows_of
from tests.support.teachers import able

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def parse(words):
    main.commands[words[0]].make_context(words[0], words[1:])


def test_the_command_reference_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "scripts/cli_reference.py"], text=True)
    assert made == (ROOT / "docs/cli.md").read_text(), "Run `make docs`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for block in blocks(page, "sh"):
        for command in re.findall(r"^sdgq (.*)", block, re.MULTILINE):
            parse(shlex.split(command, comments=True))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_pipeline_examples_run(sdgq, endpoint):
    (sdgq.folder / "examples").symlink_to(EXAMPLES)
    endpoint.script = lambda body: '{"topic": "bug", "urgent": false}' if "schema" in prompt_of(body) else "A subject"
    page = ROOT / "docs/pipelines.md"
    for command in blocks(page, "sh"):
        sdgq(*shlex.split(command)[1:], "--endpoint-url", endpoint.url)
        assert len(rows_of(sdgq.folder / "sdgq-output")) == 3


def test_every_block_is_in_the_reference_with_its_keys():
    rows = (ROOT / "docs/blocks.md").read_text().splitlines()
    for name, block in BUILT_IN_BLOCKS.items():
        [row] = (row for row in rows if row.startswith("|") and f"`{name}`" in row.partition(" | ")[0])
        needed = (key for key, field in block.model_fields.items() if field.is_required() and "prompt" not in key)
        assert all(f"`{key}" in row for key in needed), name


def test_the_architecture_page_names_files_that_exist():
    named = re.findall(r"`(\w+/[\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 15 and all((ROOT / "sdgq" / name).exists() for name in named)


def test_the_python_example_runs(tmp_path, endpoint):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    endpoint.script = lambda body: able()(prompt_of(body))
    [code] = blocks(ROOT / "docs/python.md", "python")
    code = code.replace("MODEL", f"'scripted', endpoint_url='{endpoint.url}'")
    assert "'role': 'assistant'" in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)


def test_deployment_files_run_real_commands_and_publish_only_to_loopback():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert all(port.startswith("127.0.0.1:") for service in services.values() for port in service.get("ports", ()))
    for name in services.keys() - {"redis"}:
        parse([re.sub(r"\$\{\w+:-(.*)}", r"\1", word) for word in services[name]["command"]])
    built = [service["image"] for service in services.values() if "build" in service]
    assert len(built) == len(set(built))  # Two builds of one tag race.
    assert "--workers" in services["worker"]["command"] and "--scale" not in (ROOT / "docker-compose.yml").read_text()
    parse(
        yaml.safe_load((ROOT / "workers/kubernetes.yaml").read_text())["spec"]["template"]["spec"]["containers"][0][
            "args"
        ]
    )
    for name in ("sdgq-worker.service", "slurm.sbatch"):
        parse(shlex.split(re.search(r"sdgq (worker --.*)", (ROOT / "workers" / name).read_text())[1]))
    assert all("\nUSER 10001\n" in path.read_text() for path in ROOT.glob("workers/Dockerfile*"))
