import numpy as np
import pytest

from wearbuddy_kernels.similarity import similarities


@pytest.mark.parametrize("shape", [(0, 768), (50, 768), (7, 3, 13)])
def test_equals_numpy(shape):
    random = np.random.default_rng(0)
    vectors = (random.normal(size=shape) * random.choice([1, 1e-6], shape)).astype(np.float16)
    query = random.normal(size=shape[-1]).astype(np.float32)
    np.testing.assert_allclose(similarities(vectors, query), vectors.astype(np.float32) @ query, atol=1e-4)


def test_a_query_of_another_length_is_refused():
    with pytest.raises(ValueError, match="cannot compare"):
        similarities(np.zeros((2, 4), np.float16), np.zeros(5, np.float32))
