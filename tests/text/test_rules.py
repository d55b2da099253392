import pytest

from benchmarks import checks
from sdgq.text import answer_rules, question_rules, rules
from tests.support.processes import CORPUS

PAIRS = CORPUS.parent / "cases" / "pairs.jsonl"
EVERY_RULE = (*question_rules.QUESTION, *answer_rules.ANSWER, answer_rules.quote_answers)
KILN = "The Orsa kiln holds 1,250 tiles and does not need a chimney."
PRICES = "An Orsa Red tile costs 4 kronor, while an Orsa Blue tile costs 7 kronor."
LOGIN = "The password of the Orsa panel, [secret], is kept in the blue folder."
MILL = "Nora Quist founded the Elm Mill in 1902, after a fire closed the tannery."


def violation(evidence, question, answer, checks=EVERY_RULE, **more):
    found = rules.first_violation(rules.QAContext(evidence, question, answer, **more), checks)
    return found and found.reason


@pytest.mark.skipif(not PAIRS.exists(), reason="needs the shared cases")
def test_the_shared_pairs_get_their_verdicts_with_no_judge():
    for qa, accept in checks.labelled_pairs("pairs.jsonl"):
        assert (checks.violation(qa) is None) == accept, qa


@pytest.mark.parametrize(
    ("evidence", "question", "answer", "reason"),
    [
        (KILN, "How many tiles does the Orsa kiln hold?", "It holds 1250 tiles.", None),
        (KILN, "Does the Orsa kiln need a chimney?", "No, the Orsa kiln needs no chimney, and holds tiles.", None),
        (KILN, "How many tiles does the Orsa kiln hold?", "It holds 1,520 tiles.", "a number that the source lacks"),
        (KILN, "How many tiles does the Orsa kiln hold?", "It holds twelve tiles.", "a number that the source lacks"),
        (KILN, "What does the Orsa kiln require?", "The Orsa kiln needs a chimney.", "a negation dropped"),
        (MILL, "Who founded the Elm Mill?", "Nora Quist never founded it.", "a negation added"),
        (MILL, "Who founded the Elm Mill?", "It was founded by Ivar Quist.", "a name that the source lacks"),
        (MILL, "Why was the Elm Mill founded?", "The Elm Mill was founded.", "the answer only repeats the question"),
        (MILL, "Who founded the Elm Mill?", "The passage names Nora Quist.", "the answer speaks of the source"),
        (
            LOGIN,
            "What is the Orsa panel's password?",
            "The password is [secret].",
            "it asks for a value that is masked",
        ),
        (LOGIN, "Where is the Orsa panel's password kept?", "In the blue folder: [secret].", None),
        (MILL, "Who founded it?", "Nora Quist.", "the question needs the source to be understood"),
        (MILL, "What happened next?", "A fire.", "the question names no subject"),
        (KILN, "How much does the Orsa kiln hold?", "It holds 1,250 kilograms.", "a number with another unit"),
        (PRICES, "What does an Orsa Blue tile cost?", "It costs 4 kronor.", "a value paired with the wrong thing"),
        (PRICES, "What does an Orsa Blue tile cost?", "It costs 7 kronor.", None),
        (KILN, "How heavy is the Orsa kiln?", KILN, "the evidence does not answer the question"),
        (MILL, "What drove the Elm Mill?", "A large wooden water wheel.", "the answer is not in the source"),
        (
            "Der Ofen Orsa fasst 80 Ziegel.",
            "How many bricks does the Orsa hold?",
            "80 Ziegel.",
            "not in the source's language",
        ),
        (
            "Der Ofen Orsa braucht keinen Kamin.",
            "Was braucht der Ofen Orsa?",
            "Er braucht einen Kamin.",
            "a negation dropped",
        ),
        ("Il forno Orsa contiene 80 mattoni.", "Quanti mattoni contiene il forno Orsa?", "Ne contiene 80.", None),
        (
            "Il forno Orsa contiene 80 mattoni.",
            "Quanti mattoni contiene il forno Orsa?",
            "Non contiene 80.",
            "a negation added",
        ),
        ("オルサ窯は８０枚の瓦を焼く。", "オルサ窯は何枚の瓦を焼きますか？", "80枚です。", None),
        (
            "オルサ窯は８０枚の瓦を焼く。",
            "オルサ窯は何枚の瓦を焼きますか？",
            "90枚です。",
            "a number that the source lacks",
        ),
    ],
)
def test_each_kind_of_fault_is_named(evidence, question, answer, reason):
    assert violation(evidence, question, answer) == reason


def test_a_proposal_is_not_a_fact():
    evidence = "The Velden budget proposes to close the north library."
    assert (
        violation(evidence, "What does the Velden budget do?", "It closes the north library.")
        == "a plan or a claim stated as a fact"
    )
    assert violation(evidence, "What does the Velden budget propose?", "To close the north library.") is None


def test_a_fact_about_it_does_not_go_to_the_headings_subject():
    star = {"evidence": "The brightest star, Mirun, lies near Heron's beak. It is a blue giant.", "topic": "Heron"}
    assert "another subject" in violation(question="What kind of giant is Heron?", answer="A blue giant.", **star)
    assert violation(question="What kind of giant is Mirun?", answer="A blue giant.", **star) is None


def test_one_step_is_not_the_procedure():
    steps = "To reset the Lumo:\n\n1. Unplug the cable.\n2. Hold the red key.\n3. Run `lumo wipe`."
    assert "step" in violation(steps, "How is the Lumo reset?", "Unplug the cable.", shape="procedure")
    assert violation(steps, "How is the Lumo reset?", steps, shape="procedure") is None


def test_a_seeds_question_is_not_asked_again():
    assert (
        violation(MILL, "Who founded the Elm Mill?", "Nora Quist.", seeds=("Who founded Elm Mill?\n",))
        == "a copy of a seed"
    )
