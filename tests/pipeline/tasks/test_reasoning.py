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
        *(("18 minutes", answer, True) for answer in ("18", "18 min", "18 minutes in total", r"18 \text{ mins}")),
        *(("18 minutes", answer, False) for answer in ("18 hours", "18 h", r"$18\,\text{hours}$", "18 apples", "$18")),
        *(("5", answer, True) for answer in ("5 apples", "She needs 5 more eggs", "about 5", "5 left over", "$5")),
        *(("5", answer, False) for answer in ("not 5", "It isn't 5", "more than 5", "under $5", "at least 5", "5+")),
        *(("5", answer, False) for answer in ("5 or more", "> 5", "x > 5", r"\neq 5", "-$5", "minus 5", "half of 5")),
        *(("$18", answer, False) for answer in ("18 cents", "€18", "18%")),
        ("$18", "18 dollars a day", True),
        ("-5", "negative 5", True),
        ("at most 5", "no more than 5", True),
        ("more than 5", "less than 5", False),
        ("18 apples", "18 red apples", True),
        ("18 apples", "18 oranges", False),
        ("18 Minuten", "18 Stunden", False),
        ("18分钟", "18小时", False),
        ("60 mph", "60 miles per hour", True),
        ("60 km/h", "60 km", False),
        ("12 square metres", "12 m", False),
        ("20 °C", "20 degrees Fahrenheit", False),
        ("3 pm", "3 a.m.", False),
        ("2m + s", "s + 2m", True),
        ("2m + s", "2m + h", False),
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


async def test_a_bare_number_makes_no_majority_of_two_units(bench):
    answers = {"Time?": ["18", "18 hours", "18 minutes", "18 min"]}
    rows = await bench.run(solver(answers), bench.dataset([{"Question": "Time?"}]), pipeline="reasoning")
    assert sorted(row["short_answer"] for row in rows) == ["18", "18 min", "18 minutes"]
