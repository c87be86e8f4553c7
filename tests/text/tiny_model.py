"""A sentence model made on the spot: a table of token embeddings, and a step that mixes the whole batch."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "cat", "purr", "meow", "bond", "yield", "price", "query"]
TABLE = np.random.default_rng(0).normal(size=(len(VOCABULARY), 8)).astype(np.float32)


def token_embeddings(text):
    """What the graph gives for one text. As in dynamic quantisation, the largest value affects them all."""
    words = ["[CLS]", *text.split(), "[SEP]"]
    tokens = TABLE[[VOCABULARY.index(word if word in VOCABULARY else "[UNK]") for word in words]]
    return tokens + tokens.max()


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def write_graph(path, table=TABLE, inputs=("attention_mask",), id_type=TensorProto.INT64, pooled=False):
    """With `pooled`, there is also a sentence_embedding output, which is the minimum over the tokens."""
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["embeddings"]),
        helper.make_node("ReduceMax", ["embeddings"], ["largest"]),
        helper.make_node("Add", ["embeddings", "largest"], ["last_hidden_state"]),
    ]
    outputs = [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["batch", "tokens", 8])]
    if pooled:
        nodes.append(
            helper.make_node("ReduceMin", ["last_hidden_state"], ["sentence_embedding"], axes=[1], keepdims=0)
        )
        outputs.append(helper.make_tensor_value_info("sentence_embedding", TensorProto.FLOAT, ["batch", 8]))
    inputs = [
        helper.make_tensor_value_info(name, id_type, ["batch", "tokens"]) for name in ("input_ids", *inputs)
    ]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, [numpy_helper.from_array(table, "table")])
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)


def write_model(folder):
    """Write a graph, and a tokenizer whose file asks to pad and cut at 4 tokens, as real ones do at 128."""
    write_graph(folder / "onnx" / "model.onnx")
    tokenizer = {
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
        "padding": {
            "strategy": {"Fixed": 4},
            "direction": "Right",
            "pad_to_multiple_of": None,
            "pad_id": 0,
            "pad_type_id": 0,
            "pad_token": "[PAD]",
        },
        "added_tokens": [],
        "normalizer": None,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "decoder": None,
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: number for number, token in enumerate(VOCABULARY)},
        },
    }
    write_json(folder / "tokenizer.json", tokenizer)
    return folder


def write_modules(folder, pooling, others=()):
    """Write sentence-transformers' list of modules, and the configuration of its pooling."""
    modules = [
        {"path": f"{number}_{name}" if number else "", "type": f"sentence_transformers.models.{name}"}
        for number, name in enumerate(["Transformer", "Pooling", *others])
    ]
    write_json(folder / "modules.json", modules)
    write_json(folder / "1_Pooling" / "config.json", pooling)
