"""CSV that sdgq writes, and reads again."""

import csv

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdgq.collector.export import writers
from sdgq.errors import InputError
from sdgq.files import csv_rows
from sdgq.files.tables import open_table

PLAIN = [
    *("@anna", "@anna can you look (today)?", "+44 20 7946 0958", "+1 (415) 555-0132", "+1-415-555-0132", "-5", "-"),
    *("- Open the lid (slowly).\n- Press start!", "- Call print() on the file(s)", "- 2-3 days", "-5 °C", "--force"),
    *("+1 to that", "\treturn x", "'quoted'", "- A4 paper"),
]
FORMULAS = [
    *("=1+1", " =A1", "\t=1", "+1+1", "-2*3", "-A1", "+Sheet1!A1", "@SUM(A1:A9)", "- sum(1,2)", "+1+cos(0)"),
    *("-2+3+cmd|' /C calc'!A0", '- see HYPERLINK("http://a.example")', '+"a"&B2', "'=1+1", "＝1+1"),
]


def write(path, rows):
    writers.write(path, rows, pa.schema(dict.fromkeys(rows[0], pa.string())))
    return path


def read(path):
    return list(open_table(str(path)).rows())


@pytest.mark.parametrize(("text", "cell"), [*((one, one) for one in PLAIN), *((one, f"'{one}") for one in FORMULAS)])
def test_only_what_can_run_gains_an_apostrophe_and_sdgq_reads_it_back(tmp_path, text, cell):
    rows = [{"=id": "1", "text": text}]
    with write(tmp_path / "a.csv", rows).open(newline="") as file:
        assert list(csv.reader(file)) == [["'=id", "text"], ["1", cell]]
    assert read(tmp_path / "a.csv") == rows


@given(st.lists(st.lists(st.text("=+-@'\" \t\n,;|(!aA1é"), min_size=2, max_size=2), min_size=1, max_size=5))
def test_any_text_comes_back(tmp_path_factory, cells):
    rows = [{"a": a, "b": b, "n": str(n)} for n, (a, b) in enumerate(cells)]
    assert read(write(tmp_path_factory.mktemp("csv") / "a.csv", rows)) == rows


@pytest.mark.parametrize("text", ["code,test\n    return x + 1,  ok\n", "code\ttest\n    return x + 1\t  ok\n"])
def test_a_cell_keeps_its_spaces(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read(tmp_path / "a.csv") == [{"code": "    return x + 1", "test": "  ok"}]


@pytest.mark.parametrize("text", ['id, note\n1, "a, b"\n2, c\n', 'id,note\n1, "a, b"\n2, c\n'])
def test_a_space_typed_after_each_separator_is_no_part_of_a_cell(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read(tmp_path / "a.csv") == [{"id": "1", "note": "a, b"}, {"id": "2", "note": "c"}]


def test_a_cell_over_the_limit_is_said_to_be(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_rows, "MAX_CELL_CHARACTERS", 2**20)
    (tmp_path / "a.csv").write_text(f'id,note\n1,a\n2,"{"x" * 2**21}"\n')
    with pytest.raises(InputError, match=r"a.csv:3: has a cell over the limit of 1 MB\. Shorten it"):
        read(tmp_path / "a.csv")
