import pytest

from sdgq.collector.curate import recipe
from sdgq.errors import InputError
from sdgq.files.text import read_text
from sdgq.files.yaml import load_yaml


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_every_encoding_gives_the_same_text(tmp_path, encoding):
    (tmp_path / "a").write_bytes("„Fuß“ im Café\r\nkostet 5 €\r".encode(encoding))
    assert read_text(tmp_path / "a") == "„Fuß“ im Café\nkostet 5 €\n"


def test_missing_binary_and_large_files_are_named(tmp_path):
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    (tmp_path / "large").write_text("x" * 301)
    for name, cause in [("absent", "does not exist"), ("binary", "holds binary"), ("large", "is larger")]:
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            read_text(tmp_path / name, 300)


def test_scalars_stay_as_typed(tmp_path):
    (tmp_path / "a").write_text("# note\nv: [no, 1.10, 12:30, TRUE, 7, '7', ~]\n")
    assert load_yaml(tmp_path / "a")["v"] == ["no", "1.10", "12:30", "TRUE", "7", "7", None]
    assert load_yaml(tmp_path / "a", typed=True)["v"] == ["no", 1.1, "12:30", True, 7, "7", None]
    assert load_yaml(tmp_path / "a").line_of("v") == 2


ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", ":2: repeats the key"),
        ("a:\n\tb: 1", ":2: .*not tabs"),
        ("a:\xa01\nb: 2", ":1: has a no-break space"),
        ("a: *.md", r":1: .*starts with \* or & in quotes"),
        ("a: 1\nb:2\nc: 3", ":2: .*a colon and a space"),
        ("a: &a [*a]", "nested"),
        ("a: " + "[" * 100 + "]" * 100, "nested"),
        (ALIASES, "expands"),
    ],
)
def test_bad_yaml_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "a").write_text(text)
    with pytest.raises(InputError, match=message):
        load_yaml(tmp_path / "a")


def test_too_many_values_are_refused_before_the_rest_is_parsed(tmp_path):
    (tmp_path / "a").write_text("- a\n" * 250_000 + "\t[broken")
    with pytest.raises(InputError, match=r":200000: has more than 200,000 values"):
        load_yaml(tmp_path / "a")


def test_a_number_in_quotes_is_told_to_lose_them(tmp_path):
    (tmp_path / "r.yaml").write_text('datasets:\n- weight: "0.8"')
    with pytest.raises(InputError, match=r"r.yaml:2: `weight` .* with no quotes"):
        recipe.read(tmp_path / "r.yaml")
