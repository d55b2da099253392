import json
import re

import pytest

from sdgq.pipeline.quoting import asking, gaps, strict
from sdgq.text import rules
from tests.support.processes import CORPUS

PAIRS = CORPUS.parent / "cases" / "pairs.jsonl"
EVERY_RULE = (*rules.QUESTION, *rules.ANSWER)
WITHOUT_A_JUDGE = (*EVERY_RULE, *strict.FALLBACKS["supported"], *strict.FALLBACKS["answered"])
KILN = "The Orsa kiln holds 1,250 tiles and does not need a chimney."
MILL = "Nora Quist founded the Elm Mill in 1902, after a fire closed the tannery."


def fault(evidence, question, answer, checks=EVERY_RULE, **more):
    found = rules.first_fault(rules.Case(evidence, question, answer, **more), checks)
    return found and found.reason


@pytest.mark.skipif(not PAIRS.exists(), reason="needs the shared cases")
def test_the_shared_pairs_get_their_verdicts_with_no_judge():
    for pair in map(json.loads, PAIRS.read_text().splitlines()):
        found = fault(pair["evidence"], pair["question"], pair["answer"], WITHOUT_A_JUDGE)
        assert (found is None) == pair["accept"], (pair, found)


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
        (MILL, "Who founded it?", "Nora Quist.", "the question needs the source to be understood"),
        (MILL, "What closed the tannery?", "A fire.", "the question names no subject"),
        (MILL, "What drove the Elm Mill?", "A large wooden water wheel.", "the answer is mostly not in the source"),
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
    assert fault(evidence, question, answer) == reason


def test_a_proposal_is_not_a_fact():
    evidence = "The Velden budget proposes to close the north library."
    assert (
        fault(evidence, "What does the Velden budget do?", "It closes the north library.")
        == "a plan or a claim stated as a fact"
    )
    assert fault(evidence, "What does the Velden budget propose?", "To close the north library.") is None


def test_a_fact_about_it_does_not_go_to_the_headings_subject():
    star = {"evidence": "The brightest star, Mirun, lies near Heron's beak. It is a blue giant.", "topic": "Heron"}
    assert "another subject" in fault(question="What kind of giant is Heron?", answer="A blue giant.", **star)
    assert fault(question="What kind of giant is Mirun?", answer="A blue giant.", **star) is None


def test_one_step_is_not_the_procedure():
    steps = "To reset the Lumo:\n\n1. Unplug the cable.\n2. Hold the red key.\n3. Run `lumo wipe`."
    assert "step" in fault(steps, "How is the Lumo reset?", "Unplug the cable.", shape="procedure")
    assert fault(steps, "How is the Lumo reset?", steps, shape="procedure") is None


def test_a_seeds_question_is_not_asked_again():
    assert (
        fault(MILL, "Who founded the Elm Mill?", "Nora Quist.", seeds=("Who founded Elm Mill?\n",))
        == "a copy of a seed"
    )


@pytest.mark.parametrize(
    ("question", "answered"),
    [
        ("Who founded the Elm Mill?", True),
        ("When did Nora Quist found the Elm Mill?", True),
        ("Why did Nora Quist found the Elm Mill?", False),
        ("Who closed the Elm Mill?", False),
        ("When does Nora Quist found the Elm Mill?", False),
        ("How many mills did Nora Quist found?", False),
        ("What did Nora Quist found the Elm Mill in 1902?", False),
    ],
)
def test_a_sentence_answers_only_what_it_has_a_gap_for(question, answered):
    sentence = MILL.replace("founded", "opened")
    assert gaps.answers(sentence, question.replace("founded", "opened").replace("found", "open")) == answered


@pytest.mark.parametrize(
    ("sentence", "question", "answered"),
    [
        ("Beside the weir is Elm Mill, a brick mill of four floors.", "What is Elm Mill?", True),
        ("The three weirs are known as the Elm Steps.", "What are the Elm Steps?", True),
        ("According to Ivar Holm, Elm Mill was a mistake.", "What was Elm Mill?", False),
        ("Elm Mill is a listed building of red brick.", "What is a listed building of red brick?", False),
        ("Elm Mill is the oldest building of red brick.", "What is the oldest building of red brick?", True),
        ("The flood ruined three farms near Velden.", "What ruined three farms near Velden?", False),
        ("A spring flood ruined three farms near Velden.", "What ruined three farms near Velden?", True),
        ("Oak beams might not be usable in wet cellars.", "What might be usable in wet cellars?", False),
        ("Similar laws were passed in Velden and Orla.", "What laws were passed in Velden and Orla?", False),
        ("Nora Quist wrote in a letter that the mill was sold.", "What did Nora Quist write in?", False),
    ],
)
def test_a_question_must_single_out_its_answer(sentence, question, answered):
    assert gaps.answers(sentence, question) == answered


def test_a_weak_model_is_shown_a_main_clause_and_no_sentence_about_an_unknown_it():
    text = "Nora Quist has opened a mill beside the Velden weir, which floods each spring. It is made of oak."
    ways = asking.plain_ways(rules.Case(evidence=text, question="", topic="Orla valley"))
    assert {way.shown for way in ways} == {"Nora Quist has opened a mill beside the Velden weir."}
    assert any(re.fullmatch(way.pattern, "What has Nora Quist opened?") for way in ways)


def test_a_weak_models_slips_are_mended():
    sentence = "Nora Quist opened the Elm Mill in 1902."
    assert (
        gaps.mend(sentence, "When does Nora Quist open the Elm Mill in 1902?")
        == "When did Nora Quist open the Elm Mill?"
    )
    assert gaps.mend(sentence, "What opened the Elm Mill?") == "Who opened the Elm Mill?"
    assert gaps.mend(sentence, "Why did Nora Quist open the Elm Mill?") is None
