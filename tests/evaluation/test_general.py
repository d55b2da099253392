import pytest

from sdgq.evaluation.general import Task, tasks

CITY = Task(ask="Ann is in Bern and Bo is in Graz. Where is Bo?", right=("graz",), wrong=("bern",))
SUM = Task(ask="What is 4 + 7?", right=("11", "eleven"))
WORD = Task(ask="Say only: lamp", right=("lamp",), alone=True)


def test_every_task_is_met_by_its_answers_and_never_by_an_echo():
    assert len({task.ask for task in tasks()}) == 100
    for task in tasks():
        assert all(task.is_met_by(f"{answer.title()}.") for answer in task.right), task
        assert not any(map(task.is_met_by, (task.ask, "", " or ".join([*task.wrong, task.ask]), *task.wrong))), task


@pytest.mark.parametrize(
    ("task", "reply", "is_met"),
    [
        (CITY, "Let me see. Bo is in **Graz**. Ann is in Bern.", True),
        (CITY, "Graz or Bern", False),
        (CITY, "Bo is in Bern. Or is it Graz?", False),
        (CITY, "A) Graz\nB) Linz", False),
        (CITY, "Grazing.", False),
        (SUM, "4 + 7 = 11", True),
        (SUM, "10, 11 or 12", False),
        (SUM, "11.5", False),
        (WORD, '"Lamp."', True),
        (WORD, "A lamp gives light.", False),
    ],
)
def test_a_reply_must_commit_to_the_answer(task, reply, is_met):
    assert task.is_met_by(reply) == is_met
