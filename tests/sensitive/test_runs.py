"""Where a secret of the input gets to."""

import json
import shutil

import pytest
from PIL import Image

from sdgq.api.plan import make_plan
from sdgq.broker import replies
from sdgq.collector.collect import collect
from sdgq.config.options import DatasetOptions, PlanOptions
from sdgq.errors import SdgqError
from sdgq.producer.inputs import read_inputs
from tests.support.leaks import leaks
from tests.support.processes import rows_of
from tests.support.teachers import able, facts

KEY, CLOUD, PASSWORD = "ghp_" + "44rOceF2jV2tQ0xRTK137JkpnJUdQSvFkTc8", "AKIA" + "7OUU6MJKK34JKRST", "Gr4nite!x9"
LINES = [f"MIIEow{n}BAAKCAQEA7bq98Zk3vXw1LpTn5RcYh2Ud{n}sGfJ0aKe4NmQ6iVoB8xWzC1yHt" for n in range(6)]
MAIL, PHONE = "anna.berg@acme.io", "+44 20 7946 0958"
DOCUMENT = f"""{facts(3)}

## Access with {KEY}

The depot's scanner signs in with {KEY}. The depot's bucket belongs to {CLOUD}.

The password for the depot's gate is {PASSWORD}. The depot's desk answers at {MAIL} and on {PHONE}.

-----BEGIN RSA PRIVATE KEY-----
{LINES[0]}
{LINES[1]}

{LINES[2]}
-----END RSA PRIVATE KEY-----
"""
TABLE = [
    {"text": f"My key {KEY} fails.", "password": "swordfish", "more": {"to": [MAIL, CLOUD]}},
    *({"text": f"Ticket {n}", "password": "", "more": {"to": [f"desk {n}"]}} for n in range(40)),
    {"text": f"The password is {PASSWORD}, says {MAIL}.", "password": "", "more": {"to": [PHONE]}},
]


def seen(secret, bench, folder="out"):
    asked = ["the teacher"] * any(secret in str(request) for request in bench.teacher.asked)
    return asked + leaks(secret, bench.redis, bench.folder / folder)


async def test_a_documents_credentials_reach_no_teacher_store_or_file(bench, caplog):
    assert len(await bench.run(able(), bench.write("depot.md", DOCUMENT))) >= 3
    assert [seen(secret, bench) for secret in (KEY, CLOUD, PASSWORD, *LINES[:3])] == [[]] * 6
    for said in (caplog.text, (bench.folder / "out/report.html").read_text()):
        assert "Masked 5 credentials in depot.md" in said


async def test_contacts_stay_and_are_counted(bench):
    await bench.run(able(), bench.write("depot.md", DOCUMENT))
    assert "the teacher" in seen(MAIL, bench) and "the teacher" in seen(PHONE, bench)
    assert "Kept 1 e-mail address and 1 phone number in depot.md" in (bench.folder / "out/report.html").read_text()


async def test_redact_masks_contacts_too(bench):
    await bench.run(able(), bench.write("depot.md", DOCUMENT), redact=True)
    assert seen(MAIL, bench) == seen(PHONE, bench) == seen(KEY, bench) == []


async def test_keep_secrets_keeps_them_though_the_document_was_read_before(bench):
    read_inputs([path := bench.write("depot.md", DOCUMENT)])
    await bench.run(able(), path, keep_secrets=True)
    assert "the teacher" in seen(KEY, bench) and "the teacher" in seen(PASSWORD, bench)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"| Service | Password |\n|---|---|\n| Gate | {PASSWORD} |"),
        ("a.md", f"| Setting | Value |\n|---|---|\n| User | anna |\n| Password | {PASSWORD} |"),
        ("a.md", f"1. Open the gate.\n   - Its **password** is `{PASSWORD}`.\n"),
        ("a.md", f"The gate's password is:\n\n```\n{PASSWORD}\n```"),
        ("a.md", f"---\npassword: {PASSWORD}\n---\nThe gate is red."),
        ("a.html", f"<table><tr><td>Password<td>{PASSWORD}<tr><td>User<td>anna</table>"),
        ("a.eml", f"Subject: Password: {PASSWORD}\n\nThe gate is red."),
        ("a.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": f"login(pwd='{PASSWORD}')"}]})),
        ("a.yaml", f"task_description: Help\nseed_examples:\n- question: How?\n  answer: Use password {PASSWORD}\n"),
    ],
)
def test_every_part_of_an_input_is_masked(bench, name, text):
    inputs = read_inputs([bench.write(name, text)])
    assert inputs.units and PASSWORD not in str(inputs) and "[secret]" in str(inputs)


async def test_a_brief_a_prompt_and_tools_are_masked(bench):
    brief, tool = bench.write("b.md", f"Users sign in with {KEY}."), {"name": "go", "description": f"Needs {KEY}."}
    bench.submit(bench.write("depot.md", facts(1)), brief=str(brief))
    bench.submit(bench.write("tools.json", [tool]), pipeline="tools")
    bench.numbers(1, f"With {KEY}, look up {{{{ n }}}}")
    assert leaks(KEY, bench.redis, bench.folder / "out") == []


async def table_run(bench, table=TABLE, **options):
    rows = await bench.run(str, dataset=bench.dataset(table), prompt=str(bench.write("p.txt", "{{ text }}")), **options)
    return [{name: row[name] for name in TABLE[0]} for row in rows]


async def test_a_tables_cells_are_masked_for_the_teacher_and_redis_and_come_back_whole(bench):
    assert await table_run(bench, redact=True) == TABLE
    assert bench.rows[-1]["output"] == "The password is [secret], says [e-mail address]."
    report = (bench.folder / "out/report.html").read_text()
    for secret in (KEY, CLOUD, PASSWORD, "swordfish", MAIL, PHONE):
        assert seen(secret, bench, "none") == [] and secret not in report


async def test_a_tables_key_is_not_sent_by_default(bench):
    assert await table_run(bench) == TABLE and seen(KEY, bench, "none") == []


async def test_tables_that_differ_only_in_a_secret_are_two_runs(bench):
    readers = [bench.submit(dataset=bench.dataset([{"password": one}]), prompt=str(bench.write("p", "{{ password }}")))
               for one in ("first1!", "second2!")]  # fmt: skip
    assert len({reader.progress().run for reader in readers}) == 2


async def test_another_machine_writes_no_mask_into_the_users_columns_unasked(bench, home):
    await table_run(bench)
    shutil.rmtree(home / "originals")
    collect([bench.folder / "out"], DatasetOptions(output=bench.folder / "remix"), None)
    assert rows_of(bench.folder / "remix")[0]["password"] == "swordfish"
    with pytest.raises(SdgqError, match="repeat its submit here"):
        bench.collect()
    assert bench.collect(partial=True)[0]["password"] == "[secret]"
    assert await table_run(bench) == TABLE and not bench.teacher.asked


async def test_removing_a_run_removes_its_cells(bench, home):
    await table_run(bench)
    assert leaks(KEY, bench.redis, home) and (home / "originals").stat().st_mode & 0o77 == 0
    bench.session.runs.remove(bench.reader.progress().run)
    assert not leaks(KEY, bench.redis, home)


def test_inspect_counts_them_and_shows_the_masks(sdgq):
    sdgq.write("depot.md", DOCUMENT)
    shown = sdgq("inspect", "depot.md", "--chunks").stdout
    assert KEY not in shown and MAIL in shown
    assert "Masked 5 credentials in depot.md" in shown and "Kept 1 e-mail address and 1 phone number" in shown
    shown = sdgq("inspect", "depot.md", "--keep-secrets", "--redact", "--json")
    assert KEY in shown.stdout and MAIL not in shown.stdout and "Masked 1 e-mail address" in shown.stderr


def test_what_a_model_reads_from_a_picture_is_masked(bench):
    Image.new("RGB", (200, 200), "red").save(path := bench.folder / "screen.png")
    options = PlanOptions([path], vision_model="eyes")
    plan = make_plan(options, lambda model, pictures: [f"The screen shows the key {KEY} in red."])
    assert [unit.text for unit in plan.units()] == ["The screen shows the key [secret] in red."]
    assert [one.credentials for one in plan.spec.sensitive] == [1]


async def test_a_credential_that_is_read_from_a_picture_is_not_cached(bench):
    Image.new("RGB", (200, 200), "red").save(bench.folder / "screen.png")
    table, prompt = bench.dataset([{"image": "screen.png"}]), str(bench.write("p.txt", "Read {{ image }}"))
    options = {"dataset": table, "prompt": prompt, "identity": {"abilities": ("generate", "images")}}
    for seed, (text, cached) in enumerate([(f"It shows {KEY}.", 0), ("It shows a gate.", 1)]):
        [row] = await bench.run(lambda _, text=text: text, seed=seed, **options)
        assert row["output"] == text and replies.size(bench.redis)[0] == cached


async def test_a_pipelines_prompts_are_masked_and_its_names_are_not(bench, caplog):
    ask = {"prompt": {"generation": f"With {KEY}, look up {{{{ hint }}}}"}, "output_cols": ["output"]}
    blocks = [
        {"name": "copy", "type": "DuplicateColumnsBlock", "config": {"columns_map": {"password": "hint"}}},
        {"name": "ask", "type": "LLMBlock", "config": ask},
    ]
    [row] = await bench.run(
        str, bench.write("own.yaml", {"blocks": blocks}), dataset=bench.dataset([{"password": "-"}])
    )
    assert row["output"] == "With [secret], look up -" and seen(KEY, bench) == []
    assert "Masked 1 credential in own" in caplog.text


def test_the_values_to_vary_are_masked_and_keep_their_shares(bench):
    vary = bench.write("v.yaml", {"password": ["forgotten", KEY, CLOUD]})
    plan = make_plan(PlanOptions(prompt=str(bench.write("p.txt", "{{ password }}")), vary=str(vary), rows=6))
    assert [unit.rows[0]["password"] for unit in plan.units()] == ["forgotten", "[secret]"]
    assert [quota.rows for quota in plan.spec.quotas] == [2, 4] and KEY not in plan.spec.model_dump_json()
