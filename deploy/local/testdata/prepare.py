"""Put in a folder what the tests need: the smallest models, and a caller's speech."""

import json
import sys
from pathlib import Path

import gguf
from safetensors.torch import load_file

sys.path.insert(0, str(Path(__file__).parents[1]))
import models

TEMPLATE = Path(__file__).with_name("tools.jinja")


def convert(source, target):
    """Write SmolLM2 as GGUF, a form in which its makers do not publish this size."""
    config = json.loads((source / "config.json").read_text())
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    out = gguf.GGUFWriter(target, "llama")
    out.add_block_count(layers)
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads)
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((source / "tokenizer.json").read_text())
    ids, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    vocabulary = gguf.SpecialVocab(source, load_merges=True)
    vocabulary.chat_template = TEMPLATE.read_text()  # its own has no place for tools
    vocabulary.add_to_gguf(out, quiet=True)

    names, head_size = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers), config["hidden_size"] // heads
    for name, tensor in load_file(source / "model.safetensors").items():
        weights = tensor.float().numpy()
        if "q_proj" in name or "k_proj" in name:
            # Transformers rotates the two halves of a head, and llama.cpp neighbouring rows.
            weights = weights.reshape(-1, 2, head_size // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        out.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def link(path, target):
    path.unlink(missing_ok=True)
    path.symlink_to(target)


folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
convert(Path(models.folder("HuggingFaceTB/SmolLM2-135M-Instruct")), folder / "model.gguf")
link(folder / "whisper", models.folder("openai/whisper-tiny"))
voice = models.voice("rhasspy/piper-voices/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
link(folder / "voice.onnx", voice)
link(folder / "voice.onnx.json", voice + ".json")
