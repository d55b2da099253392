from itertools import combinations

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("trl")

from transformers import AutoModelForCausalLM

from sdgq.training import hardware, null_space, replay, rows
from sdgq.training.batches import Example, loss, packed
from sdgq.training.recipe import Recipe
from sdgq.training.student import Student


@pytest.mark.parametrize("width", [24, null_space.BLOCK + 50])
def test_a_step_changes_little_for_general_inputs_and_as_much_as_before_for_others(width):
    torch.manual_seed(0)
    general, step = torch.randn(200, 2) @ torch.randn(2, width), torch.randn(50, width)
    others, projector = torch.randn(200, width), null_space.Projector(layer := torch.nn.Linear(width, 1))
    projector.observe(layer, (torch.cat([1e4 * others[:1], general])[None],))
    projector.settle(torch.bfloat16)
    on_general, on_others = ((one @ projector(step).T).norm() / (one @ step.T).norm() for one in (general, others))
    assert on_general < 0.15 and on_others > 0.9


def test_layers_share_a_projector_only_if_they_read_the_same_input(base):
    model, read = AutoModelForCausalLM.from_pretrained(base), {}
    layers = hardware.trained_layers(model, Recipe(trained_layers=1))
    for name, layer in layers.items():
        layer.register_forward_pre_hook(lambda _, inputs, name=name: read.update({name: inputs[0]}))
    found = null_space.projectors(model, layers, [Example([5, 6, 7], [8, 9])], torch.float32)
    assert all((found[a] is found[b]) == torch.equal(read[a], read[b]) for a, b in combinations(layers, 2))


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
