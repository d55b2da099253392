"""The official client against real embedding, ranking and vision workers, in one fleet."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openai
import pytest
from PIL import Image

from tests.support.gateway import serve, wait_for_workers
from tests.support.pictures import data_url, disc, saved
from tests.support.processes import EMBEDDING_MODEL, RANKING_MODEL, VISION_MODEL, Sdgq

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
"""What transformers gives. `python -m benchmarks.encoders reference` writes it."""


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    env = os.environ | {"SDGQ_HOME": str(folder), "SDGQ_API_KEY": "secret", "SDGQ_REDIS_URL": ""}
    with Sdgq(folder) as sdgq:
        client = serve(sdgq, workers=0, env=env)
        for count, model in enumerate((EMBEDDING_MODEL, RANKING_MODEL, VISION_MODEL), 1):
            sdgq.start("worker", "--model", model, "--concurrency", 4, env=env)
            wait_for_workers(client, count)
        yield client
    sdgq("down", env=env)


def embed(client, texts, **options):
    return np.array(
        [one.embedding for one in client.embeddings.create(model=EMBEDDING_MODEL, input=texts, **options).data]
    )


def ask_about(client, url, model=VISION_MODEL):
    parts = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": "What colour is the circle?"}]
    messages = [{"role": "user", "content": parts}]
    return client.chat.completions.create(model=model, messages=messages, temperature=0, max_tokens=12)


def test_embeddings_are_the_references_alone_and_in_a_batch(fleet):
    texts, expected = list(REFERENCE["vectors"]), np.array(list(REFERENCE["vectors"].values()))
    alone = np.concatenate([embed(fleet, text, encoding_format="float") for text in texts])
    assert min((alone * expected).sum(axis=1)) > 0.99
    assert min((embed(fleet, texts * 50) * np.tile(expected, (50, 1))).sum(axis=1)) > 0.99


def test_passages_get_the_references_scores_and_order(fleet):
    scores = REFERENCE["scores"]
    body = {"query": REFERENCE["query"], "documents": list(scores), "return_documents": True}
    results = fleet.post("/rerank", body=body, cast_to=object)["results"]
    assert [one["document"]["text"] for one in results] == sorted(scores, key=scores.get, reverse=True)
    assert {one["document"]["text"]: one["relevance_score"] for one in results} == pytest.approx(scores, abs=0.2)
    assert len(fleet.post("/rerank", body=body | {"top_n": 1}, cast_to=object)["results"]) == 1


def test_two_images_in_the_same_words_each_get_their_own_answer(fleet):
    urls = [data_url(disc(colour)) for colour in ("red", "blue")]
    with ThreadPoolExecutor(2) as threads:
        red, blue = threads.map(lambda url: ask_about(fleet, url), urls)
    assert "red" in red.choices[0].message.content.lower() and "blue" in blue.choices[0].message.content.lower()
    assert blue.usage.prompt_tokens_details.cached_tokens < 20
    again = ask_about(fleet, urls[1])
    assert again.choices == blue.choices and again.usage.prompt_tokens_details.cached_tokens > 60


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (lambda: data_url(disc("red")[:300]), "damaged"),
        (lambda: data_url(b"Not an image"), "none of PNG"),
        (lambda: data_url(saved(Image.new("1", (8000, 8000)))), "limit of 50,000,000 pixels"),
        (lambda: data_url(saved(Image.new("1", (20000, 20000)))), "limit of 50,000,000 pixels"),
        (lambda: data_url(disc("red") + bytes(21 * 2**20)), "limit of 20 MB"),
        (lambda: "http://127.0.0.1:1/a.png", "fetches none"),
    ],
)
def test_a_bad_image_gets_a_400(fleet, url, message):
    with pytest.raises(openai.BadRequestError, match=message):
        ask_about(fleet, url())


def test_a_model_says_what_it_cannot_do_and_who_can(fleet):
    with pytest.raises(openai.BadRequestError, match=f"cannot generate text. Ask {VISION_MODEL}"):
        ask_about(fleet, data_url(disc("red")), EMBEDDING_MODEL)
    with pytest.raises(openai.BadRequestError, match=f"cannot make embeddings. Ask {EMBEDDING_MODEL}"):
        fleet.embeddings.create(model=RANKING_MODEL, input="Hello")
    with pytest.raises(openai.BadRequestError, match="too long"):
        embed(fleet, ["Short", "word " * 600])
    assert ask_about(fleet, data_url(saved(Image.new("RGB", (400, 1))))).choices
    assert len(embed(fleet, "Still here")) == 1 and fleet.get_page("/health").json()["workers"] == 3
