"""A user's values reach the prompt unchanged, and only a reply that fits the schema becomes a row."""

import json

import pytest

ORDER = {"items": ["oar", None], "town": "Mühlhafen <3", "note": None, "buyer": None}
NAMED = {"type": "object", "properties": {"name": {"type": "string"}}}
BOAT = {"type": "object", "properties": NAMED["properties"] | {"length": {"type": "integer"}, "skipper": NAMED}}


@pytest.fixture
def ask(bench):
    async def ask(template, script=str, schema=None):
        """The second row always gives a row, so that there is a dataset."""
        files = {"prompt": bench.write("p.txt", "{% if order.town %}" + template + "{% else %}Other{% endif %}")}
        files |= {"schema": bench.write("s.json", schema)} if schema else {}
        dataset = bench.dataset([{"order": ORDER}, {"order": ORDER | {"town": ""}}])
        rows = await bench.run(
            lambda prompt: '{"name": "Tern"}' if prompt.startswith("Other") else script(prompt),
            dataset=dataset,
            **{flag: str(path) for flag, path in files.items()},
        )
        return rows[:-1]

    return ask


@pytest.mark.parametrize(
    ("template", "sent"),
    [
        ("{{ order.items | join('+') }}", "oar+"),
        ("{{ order.items() | list | length }}", "4"),
        ("<{{ order.note }}{{ order.items[1] }}>", "<>"),
        ("{{ order.note is none }} {{ order.note or 'none given' }}", "True none given"),
        ("{{ order.town | tojson }}", '"Mühlhafen <3"'),
        ("{{ order.items | tojson }}", '["oar", null]'),
    ],
)
async def test_a_value_reaches_the_prompt_as_it_is(ask, template, sent):
    assert [row["output"] for row in await ask(template)] == [sent]


@pytest.mark.parametrize(
    ("template", "cause"),
    [("{{ order.buyer.name }}", "`order.buyer` is null"), ("{{ order.keys }}", "no field `keys`")],
)
async def test_a_field_that_is_not_there_is_named(ask, bench, template, cause):
    assert not await ask(template) and cause in bench.rejections[0]["detail"]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (
            '{"name": "Heron", "length": "14", "skipper": {"name": "Tomo"}}',
            "'14' is not of type 'integer', at $.length",
        ),
        ('{"name": "Heron" "skipper": {"name": "Tomo"}}', "no JSON"),
        ('{"result": {"name": "Heron"}}', "none of the fields name, length, skipper"),
        ('{"Name": "Heron"}', "none of the fields"),
    ],
)
async def test_a_reply_that_does_not_fit_is_told_why_and_never_becomes_a_row(ask, bench, reply, told):
    assert not await ask("Describe it.", lambda prompt: reply, BOAT)
    assert any(told in request.prompt[-1].content for request in bench.teacher.asked)
    assert told in bench.rejections[0]["detail"]


async def test_a_schema_behind_a_reference_gives_a_column_for_each_field(ask):
    boat = {"name": "Heron", "length": 14, "skipper": {"name": "Tomo"}}
    [row] = await ask(
        "Describe it.", lambda prompt: json.dumps(boat), {"$ref": "#/$defs/Boat", "$defs": {"Boat": BOAT}}
    )
    assert row.items() >= boat.items()
