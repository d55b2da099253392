"""The rules in twelve languages: a right pair passes, and the same pair with another number does not."""

import pytest

from benchmarks import checks
from sdgq.text.rules import QAContext
from tests.support.processes import CORPUS

PAIRS = {
    "ar": (
        "يتسع فرن أورسا الكبير لما مجموعه 80 بلاطة في كل دفعة.",
        "كم بلاطة يتسع لها فرن أورسا الكبير؟",
        "يتسع فرن أورسا لما مجموعه 80 بلاطة.",
    ),
    "de": (
        "Der große Ofen Orsa fasst bei jedem Brand 80 Ziegel.",
        "Wie viele Ziegel fasst der Ofen Orsa?",
        "Er fasst bei jedem Brand 80 Ziegel.",
    ),
    "el": (
        "Ο μεγάλος φούρνος Όρσα χωράει 80 τούβλα σε κάθε ψήσιμο.",
        "Πόσα τούβλα χωράει ο φούρνος Όρσα;",
        "Χωράει 80 τούβλα σε κάθε ψήσιμο.",
    ),
    "en": (
        "The large Orsa kiln holds 80 bricks at each firing.",
        "How many bricks does the Orsa kiln hold?",
        "It holds 80 bricks at each firing.",
    ),
    "es": (
        "El gran horno Orsa admite 80 ladrillos en cada cocción.",
        "¿Cuántos ladrillos admite el horno Orsa?",
        "Admite 80 ladrillos en cada cocción.",
    ),
    "hi": (
        "ओरसा की बड़ी भट्ठी में हर बार 80 ईंटें आती हैं।",
        "ओरसा की भट्ठी में कितनी ईंटें आती हैं?",
        "भट्ठी में हर बार 80 ईंटें आती हैं।",
    ),
    "ro": (
        "Cuptorul mare Orsa primește 80 de cărămizi la fiecare ardere.",
        "Câte cărămizi primește cuptorul Orsa?",
        "Primește 80 de cărămizi la fiecare ardere.",
    ),
    "ru": (
        "Большая печь Орса вмещает 80 кирпичей при каждом обжиге.",
        "Сколько кирпичей вмещает печь Орса?",
        "Печь вмещает 80 кирпичей при каждом обжиге.",
    ),
    "th": (
        "เตาเผาออร์ซาขนาดใหญ่จุอิฐได้ 80 ก้อนในการเผาแต่ละครั้ง",
        "เตาเผาออร์ซาจุอิฐได้กี่ก้อน",
        "จุอิฐได้ 80 ก้อนในการเผาแต่ละครั้ง",
    ),
    "tr": (
        "Büyük Orsa fırını her pişirimde 80 tuğla alır.",
        "Orsa fırını kaç tuğla alır?",
        "Fırın her pişirimde 80 tuğla alır.",
    ),
    "vi": (
        "Lò nung lớn Orsa chứa được 80 viên gạch trong mỗi lần nung.",
        "Lò nung Orsa chứa được bao nhiêu viên gạch?",
        "Lò chứa được 80 viên gạch trong mỗi lần nung.",
    ),
    "zh": ("奥尔萨大窑每次可以烧制80块砖。", "奥尔萨大窑每次可以烧制多少块砖？", "每次可以烧制80块砖。"),
}


@pytest.mark.parametrize("code", PAIRS)
def test_a_right_pair_passes_and_a_changed_number_does_not(code):
    evidence, question, answer = PAIRS[code]
    assert checks.violation(QAContext(evidence, question, answer)) is None
    assert "a number that the source lacks" in checks.violation(
        QAContext(evidence, question, answer.replace("80", "90"))
    )


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the shared corpus")
@pytest.mark.parametrize("code", PAIRS)
def test_nine_in_ten_of_peoples_pairs_pass(code):
    passed = [checks.violation(qa) is None for qa in checks.right_pairs(CORPUS / f"reading/languages/{code}.jsonl")]
    assert sum(passed) >= 0.9 * len(passed) > 0
