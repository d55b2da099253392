"""Datasets of images, and documents with scans and figures."""

import base64
import io
import json
import os
import shutil

import datasets
import pytest
from PIL import Image

from sdgq.broker.local import LocalServer
from sdgq.producer.ocr import find_tesseract
from tests.support.endpoint import prompt_of
from tests.support.pictures import colour_in, data_url, disc, page, saved, scan
from tests.support.processes import EXAMPLES, rejections_of, rows_of
from tests.support.teachers import able, facts

INTRODUCTION = (EXAMPLES / "manual.md").read_text().split("\n\n")[1]


def sees(body):
    if isinstance(prompt_of(body), str):
        return able()(prompt_of(body))
    return f"The Varn signal disc is {colour_in(body)} in clear weather."


def test_a_column_of_paths_is_captioned_and_a_bad_image_costs_only_its_row(sdgq, endpoint):
    for name, data in {"a.png": disc("red"), "b.png": disc("blue"), "c.png": disc("red"), "d.png": b"No"}.items():
        sdgq.write(f"set/{name}", "").write_bytes(data)
    table = sdgq.write("set/rows.csv", "file\na.png\nb.png\nc.png\nd.png\nabsent.png\n")
    endpoint.script = colour_in
    sdgq("up")
    prompt = sdgq.write("p.txt", "Name the colour.")
    assert (
        "input_row 3, 4"
        in sdgq("run", "--dataset", table, "--prompt", prompt, *endpoint.flags, "-o", "out", code=3).stderr
    )
    captions = [(row["file"], row["output"]) for row in rows_of(sdgq.folder / "out")]
    assert captions == [("a.png", "red"), ("b.png", "blue"), ("c.png", "red")]
    damaged, absent = (one["detail"] for one in rejections_of(sdgq.folder / "out"))
    assert "The image is damaged" in damaged and "does not exist" in absent
    with LocalServer().open() as redis:
        [stored] = redis.keys("sdgq:run:*:images")
        assert sorted(redis.hvals(stored)) == sorted([disc("red"), disc("blue")])
        sdgq("rm", stored.decode().split(":")[2])
        assert not redis.exists(stored)


def test_an_image_column_stays_one(sdgq, endpoint):
    images = [Image.open(io.BytesIO(disc(colour))) for colour in ("red", "blue")]
    datasets.Dataset.from_dict({"photo": images}).to_parquet(sdgq.folder / "a.parquet")
    endpoint.script = colour_in
    sdgq("run", "--dataset", "a.parquet", "--prompt", sdgq.write("p.txt", "Colour of {{ photo }}?"), *endpoint.flags)
    made = datasets.load_dataset(str(sdgq.folder / "sdgq-output"), cache_dir=str(sdgq.folder / "cache"))["train"]
    assert [(row["photo"].getpixel((99, 99)), row["output"]) for row in made] == [
        ((255, 0, 0), "red"),
        ((0, 0, 255), "blue"),
    ]
    assert [part["type"] for part in endpoint.bodies[0]["messages"][0]["content"]] == ["text", "image_url", "text"]


def test_a_model_with_no_eyes_is_refused_before_the_run(sdgq, tiny_model):
    table = sdgq.write("a.jsonl", json.dumps({"image": data_url(disc("red"))}))
    command = ("run", "--dataset", table, "--prompt", sdgq.write("p.txt", "What is it?"), "--model", tiny_model)
    assert "cannot see images" in sdgq(*command, code=2).stderr


def test_figures_and_image_files_give_rows_that_say_what_read_them(sdgq, endpoint):
    sdgq.write("docs/depot.md", f"{facts(1)}\n\n![](red.png) ![](../outside.png) ![](icon.png)")
    for name, data in {
        "docs/red.png": disc("red"),
        "docs/icon.png": disc("grey", 16),
        "outside.png": disc("grey"),
    }.items():
        (sdgq.folder / name).write_bytes(data)
    (sdgq.folder / "docs/sign.jpg").write_bytes(disc("blue"))
    endpoint.script = sees
    assert "with --vision-model, images" in sdgq("validate", "docs").stderr
    sdgq("run", "docs", "--skip", "icon.png", *endpoint.flags, "--vision-model", "eyes")
    rows = {(row["source"], row["read_by"], row["context"]) for row in rows_of(sdgq.folder / "sdgq-output")}
    assert rows >= {
        ("depot.md", "", "Depot crate number 0 holds 500 copper bolts."),
        ("depot.md", "eyes", "The Varn signal disc is red in clear weather."),
    }
    assert sorted(colour_in(body) for body in endpoint.bodies if body["model"] == "eyes") == ["blue", "red"]


@pytest.mark.parametrize("has_ocr", [True, False])
def test_a_scan_gives_rows_with_their_page(sdgq, endpoint, has_ocr):
    if has_ocr and not find_tesseract():
        pytest.skip("needs Tesseract")
    blank = Image.new("L", (1240, 1754), 255)
    (sdgq.folder / "scan.pdf").write_bytes(scan(blank, page("Brightwell dosing pump", INTRODUCTION)))
    assert "Add --vision-model" in sdgq("validate", "scan.pdf", code=2).stderr
    endpoint.script = lambda body: INTRODUCTION if body["model"] == "eyes" else sees(body)
    (sdgq.folder / "redis-server").symlink_to(shutil.which("redis-server") or shutil.which("valkey-server"))
    env = os.environ | ({} if has_ocr else {"PATH": str(sdgq.folder)})
    sdgq("run", "scan.pdf", *endpoint.flags, "--vision-model", "eyes", env=env)
    rows = rows_of(sdgq.folder / "sdgq-output")
    assert {(row["context"], row["read_by"]) for row in rows} == {(INTRODUCTION, "tesseract" if has_ocr else "eyes")}
    assert all(row["section"].endswith("(page 2)") for row in rows)


def test_a_photograph_reaches_an_endpoint_upright_and_on_white():
    from sdgq.files.images import as_data_url

    turned = Image.Exif()
    turned[0x0112] = 6
    for data, size, colour in (
        (saved(Image.new("RGB", (40, 20)), "JPEG", exif=turned), (20, 40), (0, 0, 0)),
        (saved(Image.new("RGBA", (40, 20))), (40, 20), (255, 255, 255)),
    ):
        sent = Image.open(io.BytesIO(base64.b64decode(as_data_url(base64.b64encode(data).decode()).partition(",")[2])))
        assert (sent.size, sent.getpixel((0, 0))) == (size, colour)
