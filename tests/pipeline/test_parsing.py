import pytest

from sdgq.pipeline import parsing


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Yes", True),
        ("YES.", True),
        ("2/2", True),
        ("1/2", False),
        ("**Answer:** no", False),
        ("<think>No?</think> Yes", True),
        ("Nothing", None),
    ],
)
def test_a_verdict_is_read_as_meant(text, verdict):
    assert parsing.as_verdict(text) == verdict
