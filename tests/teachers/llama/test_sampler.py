import numpy as np
import pytest

from sdgq.teachers.llama.sampler import shortlist


@pytest.mark.parametrize("size", [500, 1024, 49152, 151936])
@pytest.mark.parametrize("allowed", [1, 30, 400])
@pytest.mark.parametrize("top_k", [0, 1, 40, 2000])
def test_the_shortlist_has_the_likeliest_tokens_that_a_constraint_allows(size, allowed, top_k):
    rng = np.random.default_rng(size + allowed)
    logits = np.full(size, -np.inf, np.float32)
    tokens = [size - 1, *rng.choice(size - 1, allowed - 1, replace=False)]
    logits[tokens] = rng.standard_normal(allowed)
    likeliest = np.argsort(-logits)[: min(top_k or allowed, allowed)]
    assert set(likeliest) <= set(shortlist(logits, top_k))


def test_the_shortlist_is_short():
    assert 40 <= len(shortlist(np.random.default_rng(0).standard_normal(151936, np.float32), 40)) < 80
