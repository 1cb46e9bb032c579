"""Published weights to a 4-bit GGUF file, a few rows at a time so that memory stays small."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (It teaches NumPy the bfloat16 that the weights are stored in.)
import numpy as np
from safetensors import safe_open

from shared.base import trace
from shared.llm.embedded import four_bits

Quantised = gguf.GGMLQuantizationType
# The models' own turn format, less the preamble with today's date, which would defeat any cache.
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role + '\\n' }}"
    "{{ 'THOUGHT' if m.role == 'assistant' else '' }}"
    "{{ m.content }}<|im_end|>{{ '\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant{{ '\\nTHOUGHT' }}{% endif %}"
)
NO_THINKING = "<think>\\n\\n</think>\\n"


def convert(folder: Path, target: Path, pre_tokenizer: str) -> None:
    config = _json(folder / "config.json")
    writer = gguf.GGUFWriter(target, config["model_type"])
    _describe_model(writer, config)
    _describe_tokenizer(writer, folder, config, pre_tokenizer)

    # The header comes first and lists every tensor, so their shapes are read before their data.
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = []
    for file in sorted(folder.glob("*.safetensors")):
        with safe_open(file, "np") as weights:
            for name in weights.keys():  # noqa: SIM118
                shape = weights.get_slice(name).get_shape()
                kind = _kind(name, shape)
                stored = gguf.quant_shape_to_byte_shape(shape, kind)
                theirs = names.get_name(name, (".weight",)) or name
                writer.add_tensor_info(
                    theirs, stored, np.dtype("uint8"), int(np.prod(stored)), kind
                )
                tensors.append((file, name, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, (file, name, kind) in enumerate(tensors):
        trace.progress("converting the model", done, len(tensors))
        with safe_open(file, "np") as weights:  # Opened anew, or the whole file stays in memory.
            tensor = _rotated(name, weights.get_tensor(name), config)
        pieces = np.split(tensor, range(256, len(tensor), 256))
        writer.write_tensor_data(np.concatenate([_stored(piece, kind) for piece in pieces]))
    writer.close()


def _kind(name: str, shape: list[int]) -> gguf.GGMLQuantizationType:
    """Q4_K is both closer to the weights than Q4_0 and faster, but needs rows of whole blocks."""
    if len(shape) == 1:
        return Quantised.F32
    if "embed" in name:
        return Quantised.Q8_0
    return Quantised.Q4_0 if shape[1] % four_bits.BLOCK else Quantised.Q4_K


def _stored(rows: Any, kind: gguf.GGMLQuantizationType) -> Any:
    floats = rows.astype(np.float32)
    return four_bits.quantise(floats) if kind == Quantised.Q4_K else gguf.quantize(floats, kind)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _rotated(name: str, tensor: Any, config: dict[str, Any]) -> Any:
    """llama.cpp pairs up the rotary dimensions of queries and keys in another order."""
    if "q_proj" not in name and "k_proj" not in name:
        return tensor
    heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], pre_tokenizer: str
) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()} | added
    numbers = range(config["vocab_size"])
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([tokens[n] for n in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if n in added else gguf.TokenType.NORMAL for n in numbers]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    thought = NO_THINKING if "<think>" in added.values() else ""
    writer.add_chat_template(TEMPLATE.replace("THOUGHT", thought))
