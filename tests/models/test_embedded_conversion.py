import gguf
import numpy as np
import pytest

from tests.models.embedded_kit import tiny_weights, write_checkpoint
from zasql.core.errors import ModelError
from zasql.core.progress import Silence
from zasql.models.embedded.convert import check_convertible, convert


def test_weights_survive_and_rotary_rows_are_paired(tmp_path):
    convert(write_checkpoint(tmp_path), tmp_path / "tiny.gguf", Silence())
    stored = {
        tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type)
        for tensor in gguf.GGUFReader(tmp_path / "tiny.gguf").tensors
    }
    weights = tiny_weights()
    assert len(stored) == len(weights)
    assert np.array_equal(stored["output_norm.weight"], weights["model.norm.weight"])

    head = [row for pair in zip(range(16), range(16, 32), strict=True) for row in pair]
    rows = {"q": head + [32 + row for row in head], "k": head, "v": list(range(32))}
    for name, order in rows.items():
        original = weights[f"model.layers.0.self_attn.{name}_proj.weight"]
        assert np.allclose(stored[f"blk.0.attn_{name}.weight"], original[order], atol=0.07)


@pytest.mark.parametrize(
    "config", [{"model_type": "qwen3"}, {"rope_scaling": {"factor": 8}}, {"attention_bias": True}]
)
def test_a_model_that_would_come_out_wrong_is_refused(tmp_path, config):
    with pytest.raises(ModelError, match="Name a GGUF repository"):
        check_convertible(write_checkpoint(tmp_path, **config), "some/model")
