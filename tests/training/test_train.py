import errno
import json
import re
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from sdgq import waits
from sdgq.api import train as training
from sdgq.config.options import TrainOptions
from sdgq.errors import InputError, SdgqError
from sdgq.teachers.llama.model import Model
from sdgq.training import output
from tests.support.endpoint import Failure, ScriptedEndpoint
from tests.support.processes import until
from tests.training.conftest import FACTS


def test_a_dataset_becomes_a_gguf_with_its_scores(sdgq, dataset, base):
    dataset(system_prompt="Be *brief*.")
    done = sdgq("train", "dataset", "--base", base)
    folder = sdgq.folder / "model"
    scores, card = json.loads((folder / "scores.json").read_text()), (folder / "README.md").read_text()
    assert [(one["model"], one["questions"]) for one in scores["models"]] == [("tiny", 2), ("model.gguf", 2)]
    assert scores["tests"] == "trained" and "2 questions that were trained on" in done.stdout
    assert "2 chat rows and 1 text row" in card and "| model.gguf |" in card and str(base) not in card
    assert "Be *brief*." in (folder / "Modelfile").read_text() and (folder / "scores.html").is_file()
    assert (folder / "model.safetensors").read_bytes() != (base / "model.safetensors").read_bytes()
    assert not (folder / ".sdgq/training").exists()
    with closing(Model(folder / "model.gguf")) as model:
        assert model.chat_template.count("Be *brief*.") == 1
        assert model.chat_template == (folder / "chat_template.jinja").read_text()
    assert "holds a model" in sdgq("collect", "dataset", "-o", "model", code=2).stderr


@pytest.fixture
def train(base, tmp_path, monkeypatch):
    """With no scoring. `train.trainings` counts those that really ran."""
    from sdgq.training.student import Student

    def sft(self, *arguments):
        run.trainings += 1
        return original(self, *arguments)

    def run(source, **options):
        return training.train(TrainOptions(str(source), **{"base": str(base), "output": tmp_path / "model"} | options))

    original, run.trainings = Student._sft, 0
    monkeypatch.setattr(Student, "_sft", sft)
    monkeypatch.setattr(training, "evaluate", lambda *arguments: {"models": []})
    return run


def test_nothing_is_trained_twice_and_no_edit_is_lost(train, dataset, tmp_path, monkeypatch):
    def fails(*arguments):
        raise SdgqError("The judge went away.")

    source, folder = dataset(), tmp_path / "model"
    with monkeypatch.context() as patch, pytest.raises(SdgqError, match="went away"):
        patch.setattr(training, "evaluate", fails)
        train(source)
    assert not (folder / "model.gguf").exists()
    train(source)
    first = (folder / "model.gguf").read_bytes()
    (folder / "Modelfile").write_text("Mine.")
    train(source)
    assert train.trainings == 1 and (folder / "model.gguf").read_bytes() == first
    assert (folder / "Modelfile.yours").read_text() == "Mine."
    train(dataset(facts=FACTS | {"When did the Orla mill burn?": "The Orla mill burned down in 1921."}))
    assert train.trainings == 2 and (folder / "model.gguf").read_bytes() != first
    with pytest.raises(InputError, match=r"trained from other inputs.*--overwrite"):
        train(dataset("other"))


def test_a_failed_export_leaves_the_last_model_as_it_was(train, dataset, tmp_path, monkeypatch):
    def fills_the_disk(weights, target, *others):
        target.write_bytes(b"GG")
        raise OSError(errno.ENOSPC, "No space left on device")

    def files():
        return {path: path.read_bytes() for path in (tmp_path / "model").rglob("*") if path.is_file()}

    train(source := dataset())
    before = files()
    monkeypatch.setattr("sdgq.training.export.convert", fills_the_disk)
    with pytest.raises(SdgqError, match=r"Could not write \S+model: No space left on device. Any earlier output"):
        train(source)
    assert files() == before


def test_each_part_of_a_training_is_a_wait_that_status_shows(train, dataset, monkeypatch, caplog):
    def held(self, args, state, control, **others):
        if state.global_step == 1:
            share = f"Training: {1 / state.max_steps:.0%} in "
            until(lambda: any(wait.startswith(share) for wait in waits.on_this_machine()), 30)

    monkeypatch.setattr("sdgq.training.checkpoints.Saves.on_step_end", held)
    with caplog.at_level("INFO", "sdgq"):
        train(dataset())
    named = " ".join(record.message for record in caplog.records if record.name == "sdgq.waits")
    assert re.search("Loading torch.*Preparing the student.*Training.*Saving the weights.*Writing the GGUF", named)
    assert waits.on_this_machine() == []


def test_what_is_wrong_is_found_before_training(train, dataset, base, tmp_path):
    source = dataset()
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("Mine.")
    wrong = {
        "did not write.*--overwrite": {"output": tmp_path / "mine"},
        "holds a dataset": {"output": source, "overwrite": True},
        "or the base": {"output": base, "overwrite": True},
        "is a file": {"output": tmp_path / "mine/README.md"},
        "cannot be trained": {"base": "model.gguf"},
        "judge cannot be used": {"judge": "missing.gguf"},
    }
    for message, options in wrong.items():
        with pytest.raises(InputError, match=message):
            train(source, **options)
    with output.workspace(tmp_path / "model", "other"), pytest.raises(InputError, match="another `sdgq train`"):
        train(source)
    assert train.trainings == 0


def test_a_judge_that_no_longer_answers_is_found_before_training(train, dataset, tmp_path):
    source = dataset()
    with ScriptedEndpoint(lambda body: "Yes") as endpoint:
        judge = {"judge": "j", "judge_url": endpoint.url}
        train(source, **judge)
        endpoint.script = lambda body: Failure(404, "No such model.", code="model_not_found")
        with pytest.raises(SdgqError, match=r"judge cannot be used.*No such model"):
            train(source, output=tmp_path / "second", **judge)
    with socket.socket() as deaf, pytest.raises(SdgqError, match="judge cannot be used"):
        deaf.bind(("127.0.0.1", 0))
        train(source, output=tmp_path / "third", judge="j", judge_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
    assert train.trainings == 1


def test_only_training_needs_torch(dataset):
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'trl', 'peft', 'transformers'])); "
        "import sdgq, sdgq.cli, sdgq.worker.daemon; sdgq.train(sys.argv[1], output=sys.argv[1] + '-model')"
    )
    done = subprocess.run([sys.executable, "-c", code, dataset()], capture_output=True, text=True)
    assert done.stderr.endswith("`sdgq train` needs the extra `train`. Install it: pip install 'sdgq[train]'\n")
