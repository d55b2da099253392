from collections import Counter, defaultdict

import pytest

from sdgq.text.final_answers import are_the_same, final_answer


def solver(answers):
    """Each problem gets its answers in turn."""
    tries = defaultdict(int)

    def script(problem):
        tries[problem] += 1
        return f"We go about it in way number {tries[problem]}.\nAnswer: {answers[problem][tries[problem] - 1]}"

    return script


async def test_solutions_stay_if_they_match_the_reference_or_else_the_majority(bench):
    table = [{"Question": "Half?", "Answer": "So it is\n#### 1/2"}, {"Question": "Most?"}, {"Question": "Split?"}]
    answers = {"Half?": ["0.5", "3", "3", "3"], "Most?": ["$18", "18 dollars", "17", "18.0"], "Split?": "1122"}
    rows = await bench.run(solver(answers), bench.dataset(table), pipeline="reasoning")
    assert Counter((row["question"], row["checked_by"]) for row in rows) == {
        ("Half?", "reference"): 1,
        ("Most?", "majority"): 3,
    }
    assert rows[0]["messages"][1]["content"].endswith("Answer: 0.5") and rows[0]["scores"] == {"agreement": 0.25}
    assert Counter(one["reason"] for one in bench.rejections)["no final answer has a majority"] == 4
    assert all("1/2" not in turn.content for request in bench.teacher.asked for turn in request.prompt)


@pytest.mark.parametrize(
    ("reference", "answer", "is_same"),
    [
        ("1200", "1,200 metres", True),
        (r"\frac{3}{8}", "0.375", True),
        ("2x+2", "$2(x+1)$", True),
        ("Paris", "paris", True),
        ("3", "x = 3", True),
        ("-3", "3", False),
        ("3", "3 or 4", False),
        ("2", "2x", False),
        ("1.5", "15", False),
        ("3", "3 million", False),
        ("yes", "no", False),
    ],
)
def test_answers_are_compared_by_value(reference, answer, is_same):
    assert are_the_same(reference, answer) == is_same


def test_the_last_marked_answer_counts():
    assert final_answer("The answer is 3.\nNo, wait.\n**Answer:** 4.") == "4"
    assert final_answer(r"Answer: $\boxed{\frac{1}{2}}$") == r"\frac{1}{2}"
    assert final_answer("It comes to 4.") == ""


def test_an_answer_is_never_run(tmp_path):
    assert not are_the_same("1", f"open('{tmp_path}/ran', 'w').write('1')")
    assert not any(tmp_path.iterdir())
