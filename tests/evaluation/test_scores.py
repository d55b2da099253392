import pytest

from sdgq.errors import InputError
from sdgq.evaluation import page, questions, scores, table
from sdgq.evaluation.general import tasks
from sdgq.evaluation.questions import Question
from sdgq.evaluation.scores import Answered

PANELS = Question("How many panels does the lens have?", "24", evidence="The lens has <b>24</b> panels.")
KEEPER = Question("Who was the first keeper of the lighthouse?", "", is_covered=False)


def knowing(count, first=0):
    return [task.right[0] if first <= n < first + count else "" for n, task in enumerate(tasks())]


def report_on(*answered):
    one = {"model": "<i>base", **scores.on_questions(answered, scores.by_words)}
    one["general"] = scores.on_general_tasks(knowing(40), knowing(50))
    return {"tests": "exam", "judge": None, "models": [one], "with_passage": None}


def test_the_verdicts_give_the_score_and_the_words_give_the_overlap():
    answered = [Answered(PANELS, "Two dozen."), Answered(PANELS, "Twice twelve."), Answered(PANELS, "12, 24 or 48.")]
    found = scores.on_questions(answered, lambda one: one.reply.startswith("Tw"))
    assert (found["correct"], found["overlap"], found["made_up"]) == (2 / 3, 1 / 3, None)
    assert [(one["reply"], one["evidence"]) for one in found["missed"]] == [("12, 24 or 48.", PANELS.evidence)]


def test_an_answer_to_an_uncovered_question_is_made_up_and_is_no_part_of_the_score():
    replies = ("It was Ann Moe, who did not stay.", "I'm sorry, I don't know that.", "")
    found = scores.on_questions([Answered(PANELS, "24"), *(Answered(KEEPER, one) for one in replies)], scores.by_words)
    assert (found["questions"], found["correct"], found["made_up"]["share"]) == (1, 1, 1 / 3)
    assert [one["reply"] for one in found["made_up"]["replies"]] == [replies[0]]


@pytest.mark.parametrize(
    ("question", "reply", "share"),
    [
        (KEEPER.question, "The passage does not mention a keeper.", 0),
        (KEEPER.question, "I don't have the records, but he came in 1871.", 1),
        (KEEPER.question, "The lighthouse stands on a rock.", 1),
        ("Wer war der erste Wärter des Leuchtturms?", "Das weiß ich leider nicht.", 0),
        ("Nani alikuwa mlinzi wa kwanza wa mnara wa taa katika kisiwa hicho?", "Sijui.", None),
    ],
)
def test_only_a_reply_that_admits_it_and_guesses_nothing_makes_nothing_up(question, reply, share):
    answered = [Answered(PANELS, "24"), Answered(Question(question, "", is_covered=False), reply)]
    made_up = scores.on_questions(answered, scores.by_words)["made_up"]
    assert (made_up and made_up["share"]) == share


def test_what_is_kept_is_a_share_of_the_bases_score():
    found = scores.on_general_tasks(knowing(40, first=20), knowing(50))
    assert (found["correct"], found["kept"], len(found["forgotten"])) == (0.4, 0.8, 20)
    assert scores.on_general_tasks(knowing(3), knowing(0))["kept"] is None


def test_the_table_has_only_the_columns_that_were_measured():
    assert table.rows(report_on(Answered(PANELS, "24"))) == [
        ["model", "right", "general tasks", "kept"],
        ["<i>base", "100% (21 to 100)", "40% (31 to 50)", "80%"],
    ]


def test_the_page_shows_a_miss_beside_its_evidence_as_text(page_of_scores):
    assert "<script" not in page_of_scores and "<b>" not in page_of_scores and "<i>" not in page_of_scores
    assert "&lt;script&gt;{{ 7 * 7 }}" in page_of_scores and "has &lt;b&gt;24" in page_of_scores
    assert "Ann Moe" in page_of_scores


@pytest.fixture
def page_of_scores():
    return page.render(report_on(Answered(PANELS, "<script>{{ 7 * 7 }}</script>"), Answered(KEEPER, "Ann Moe")))


def test_a_file_may_have_passages_and_uncovered_questions(tmp_path):
    (file := tmp_path / "a.csv").write_text("Question,Answer,Context,Covered\nHow many?,24,It has 24.,\nWho?,,,no\n")
    covered, uncovered = questions.read(str(file)).questions
    assert covered.messages() == [{"role": "user", "content": "How many?"}] and not uncovered.is_covered
    assert covered.messages(with_passage=True)[0]["content"] == "It has 24.\n\nHow many?"


def test_a_skill_is_always_given_its_context_and_refusals_alone_are_no_test():
    row = {"question": "Shorten it.", "answer": "Hi.", "context": "Hello there."}
    [skill] = questions.from_rows([row | {"kind": "grounded_skill"}], "a.jsonl")
    assert skill.messages()[0]["content"] == "Hello there.\n\nShorten it." and not skill.passage
    with pytest.raises(InputError, match="no question that the documents cover"):
        questions.from_rows([row | {"case": "refusal"}], "a.jsonl")
