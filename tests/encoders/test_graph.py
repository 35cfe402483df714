"""The quantised graph against `transformers`, on random networks of each family."""

from importlib.util import find_spec

import numpy as np
import pytest
from tiny_encoder import HEADS, write_tiny_encoder
from tokenizers import Tokenizer

from aggrexp.encoders.catalogue import Encoder
from aggrexp.encoders.fetching import build_encoder
from aggrexp.encoders.network import OnnxEncoder

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra `neural`"),
]

COMMENTS = ["You clueless clown!", "", "Thanks, that helped; see you at 10 by the old mill."]
BERT_SIZES = {"hidden_size": 48, "num_hidden_layers": 3, "num_attention_heads": 4}
BERT_SIZES |= {"intermediate_size": 96}
SIZES = {
    "bert": BERT_SIZES,
    "roberta": BERT_SIZES,
    "distilbert": {"dim": 48, "n_layers": 3, "n_heads": 4, "hidden_dim": 96},
}
# The share of its length by which 8 bits may move a result. A mean of tokens evens the errors out.
VECTOR_ROUNDING, LOGIT_ROUNDING = 0.05, 0.15


def random_classifier(family, vocabulary_size):
    import torch
    from transformers import AutoConfig, AutoModelForSequenceClassification

    config = AutoConfig.for_model(
        family, vocab_size=vocabulary_size, id2label=dict(enumerate(HEADS)), **SIZES[family]
    )
    network = AutoModelForSequenceClassification.from_config(config).eval()
    # As they start, biases are 0 and norms 1, and a graph that left them out would pass.
    generator = torch.Generator().manual_seed(0)
    for name, weights in network.named_parameters():
        is_norm = "norm" in name.lower() and name.endswith("weight")
        weights.data.normal_(1 if is_norm else 0, 0.15, generator=generator)
    return network.requires_grad_(False)


def assert_close(found, expected, share):
    assert np.linalg.norm(found - expected) < share * np.linalg.norm(expected)


def built(folder, family, has_heads, **layers):
    """A random network, and for each comment its ids and its row from our graph."""
    import torch

    source = write_tiny_encoder(folder / "source")  # Only its tokenizer is kept.
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    network = random_classifier(family, tokenizer.get_vocab_size())
    (network if has_heads else network.base_model).save_pretrained(source)
    build_encoder(source, folder, Encoder(str(source), **layers), "1")
    ids = [torch.tensor([tokenizer.encode(comment).ids]) for comment in COMMENTS]
    return network, list(zip(ids, OnnxEncoder(folder).encode(COMMENTS, 1), strict=True))


@pytest.mark.parametrize("family", SIZES)
def test_the_vector_agrees_with_transformers(tmp_path, family):
    network, rows = built(tmp_path, family, has_heads=False, layer=2, lower_layer=1)
    for ids, row in rows:
        states = network(ids, output_hidden_states=True).hidden_states[1:3]
        for found, of_layer in zip(np.split(row, 2), states, strict=True):
            assert_close(found, of_layer[0].mean(0).numpy(), VECTOR_ROUNDING)


@pytest.mark.parametrize("family", SIZES)
def test_the_logits_agree_with_transformers(tmp_path, family):
    network, rows = built(tmp_path, family, has_heads=True)
    for ids, row in rows:
        assert_close(row[: len(HEADS)], network(ids).logits[0].numpy(), LOGIT_ROUNDING)


def test_above_its_layer_a_detector_reads_the_words_as_copies_of_their_weighted_mean(tmp_path):
    network, rows = built(tmp_path, "bert", has_heads=True, layer=2)
    network.set_attn_implementation("eager")  # The others do not give their attention.
    layer = network.bert.encoder.layer[1]
    for ids, row in rows[::2]:  # The empty comment has no words.
        shares = network(ids, output_attentions=True).attentions[1][0, :, 0, 1:-1].mean(0)

        def condense(_, inputs, shares=shares):
            copies = [each.clone() for each in inputs]
            for each in copies:
                each[0, 1:-1] = shares @ each[0, 1:-1] / shares.sum()
            return tuple(copies)

        with layer.attention.output.register_forward_pre_hook(condense):
            expected = network(ids, output_hidden_states=True)
        logits, vector = np.split(row, [len(HEADS)])
        assert_close(vector, expected.hidden_states[2][0, 1].numpy(), VECTOR_ROUNDING)
        assert_close(logits, expected.logits[0].numpy(), LOGIT_ROUNDING)
