"""Writes a SmolLM2 model from Hugging Face in llama.cpp's format: to_gguf.py OWNER/MODEL FILE.

llama.cpp's own converter is not in its package, and needs PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy
import safetensors
from huggingface_hub import snapshot_download

# Each key of a GGUF file, by its name in config.json.
SIZES = {
    "max_position_embeddings": "context_length",
    "hidden_size": "embedding_length",
    "num_hidden_layers": "block_count",
    "intermediate_size": "feed_forward_length",
    "num_attention_heads": "attention.head_count",
    "num_key_value_heads": "attention.head_count_kv",
}

source = Path(snapshot_download(sys.argv[1], allow_patterns=["*.json", "model.safetensors"]))
config = json.loads((source / "config.json").read_text())
out = gguf.GGUFWriter(sys.argv[2], "llama")
for name, key in SIZES.items():
    out.add_uint32(f"llama.{key}", config[name])
out.add_float32("llama.attention.layer_norm_rms_epsilon", config["rms_norm_eps"])
out.add_float32("llama.rope.freq_base", config["rope_theta"])

tokens, _, kinds = zip(*gguf.vocab.BpeVocab(source).all_tokens(), strict=True)
added = {token["id"] for token in json.loads((source / "tokenizer.json").read_text())["added_tokens"]}
out.add_tokenizer_model("gpt2")
out.add_tokenizer_pre("smollm")
out.add_token_list(tokens)
out.add_token_types([gguf.TokenType.CONTROL if index in added else kind for index, kind in enumerate(kinds)])
gguf.SpecialVocab(source, load_merges=True).add_to_gguf(out)

names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
head = config["hidden_size"] // config["num_attention_heads"]
for name, stored in safetensors.deserialize((source / "model.safetensors").read_bytes()):
    # A bfloat16 is the upper half of a float32.
    bits = numpy.frombuffer(stored["data"], numpy.uint16).astype(numpy.uint32) << 16
    weights = bits.view(numpy.float32).reshape(stored["shape"])
    if "q_proj" in name or "k_proj" in name:
        # llama.cpp rotates neighbouring rows of a head, and Hugging Face rows that are half a head apart.
        rows = numpy.arange(len(weights)).reshape(-1, 2, head // 2).transpose(0, 2, 1)
        weights = weights[rows.ravel()]
    kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
    out.add_tensor(f"{names[name.removesuffix('.weight')]}.weight", gguf.quantize(weights, kind), raw_dtype=kind)

out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()
