"""Our Q4_K, read back by llama.cpp's own Python package."""

import gguf
import numpy as np
import pytest

from shared.llm.embedded.four_bits import quantise

Kind = gguf.GGMLQuantizationType


@pytest.mark.parametrize("seed", range(5))
def test_it_is_closer_to_the_weights_than_q4_0(seed):
    chance = np.random.default_rng(seed)
    weights = (chance.normal(size=(8, 512)) * chance.uniform(0.005, 0.1)).astype(np.float32)
    ours = gguf.dequantize(quantise(weights), Kind.Q4_K) - weights
    simpler = gguf.dequantize(gguf.quantize(weights, Kind.Q4_0), Kind.Q4_0) - weights
    assert ours.std() < 0.95 * simpler.std()


@pytest.mark.parametrize("value", [0, 0.25, -0.25])
def test_equal_weights_come_back(value):
    weights = np.full((2, 256), value, np.float32)
    assert np.allclose(gguf.dequantize(quantise(weights), Kind.Q4_K), weights, atol=1e-3)
