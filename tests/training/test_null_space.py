import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("trl")

from transformers import AutoModelForCausalLM

from sdgq.training import null_space, replay, rows
from sdgq.training.batches import loss, packed
from sdgq.training.recipe import Recipe
from sdgq.training.student import Student


def projector_of(inputs):
    projector = null_space.Projector(layer := torch.nn.Linear(inputs.shape[1], 1))
    for part in inputs.split(100):
        projector.observe(layer, (part[None],))
    projector.settle()
    return projector


@pytest.mark.parametrize(("width", "directions", "count"), [(24, 24, 500), (600, 20, 500), (600, 600, 5)])
def test_the_sketch_gives_the_inverse_that_the_whole_moment_would(width, directions, count):
    torch.manual_seed(0)
    inputs, step = torch.randn(count, directions) @ torch.randn(directions, width), torch.randn(7, width)
    moment = (inputs.T @ inputs).double()
    expected = step.double() @ torch.linalg.inv(torch.eye(width) + moment / moment.diag().mean())
    torch.testing.assert_close(projector_of(inputs)(step), expected.float(), atol=0.02, rtol=0)


def test_a_projected_student_stays_nearer_to_its_base_on_general_prompts(base, dataset, tmp_path, monkeypatch):
    recipe = Recipe(recalls=1, openings=0.1, replay=0, step_size=0.3, warmup_steps=0)
    student, model = Student(str(base), rows.read(dataset()), recipe, 0), AutoModelForCausalLM.from_pretrained(base)
    general = list(replay.examples(model, student.chats, 8))

    def drift(folder):
        trained = AutoModelForCausalLM.from_pretrained(student.train(tmp_path / folder))
        return (loss(trained, packed(general), 1) - loss(model, packed(general), 1)).item()

    projected = drift("projected")
    monkeypatch.setattr(null_space.Projector, "__call__", lambda self, matrix: matrix)
    assert 0 < projected < drift("plain") / 2
