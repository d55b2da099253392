import pytest

from sdgq.text.scoring import gives_answer, interval


@pytest.mark.parametrize(
    ("reply", "reference", "right"),
    [
        ("The kiln holds 1250 tile.", "It holds 1,250 tiles.", True),
        ("The kiln holds 12,500 tiles.", "It holds 1,250 tiles.", False),
        ("The Orsa kiln holds many things.", "The Orsa kiln holds red tiles.", False),
        ("It has 2 trays", "two trays", True),
        ("Yes, it does.", "Yes.", True),
        ("Yes, it does.", "No.", False),
        ("It holds glazed tiles.", "It holds no glazed tiles.", False),
        ("It never holds glazed tiles.", "Glazed tiles", False),
        ("It holds glazed tiles, and no bricks.", "Glazed tiles", True),
        ("Air of 5 degrees", "Air of -5 degrees", False),
        ("", "Tiles", False),
    ],
)
def test_a_reply_is_right_if_it_has_what_the_reference_adds_to_the_question(reply, reference, right):
    assert gives_answer(reply, reference, "What does the Orsa kiln hold?") == right


def test_the_interval_is_wilsons():
    assert interval(20, 40) == pytest.approx((0.352, 0.648), abs=0.001)
    assert interval(0, 10) == pytest.approx((0, 0.278), abs=0.001)


@pytest.mark.parametrize(
    ("reply", "reference", "right"),
    [
        ("It takes 18 hours.", "18 minutes", False),
        ("It takes 18 hours.", "The firing takes 18 minutes.", False),
        ("It takes 18 min, or 0.3 hours.", "18 minutes", True),
        ("It takes more than 18.", "18", False),
        ("It takes over 18 minutes.", "more than 18", True),
    ],
)
def test_a_number_in_another_measure_or_as_a_bound_is_wrong(reply, reference, right):
    assert gives_answer(reply, reference, "The firing takes how many minutes, or more than how many?") == right
