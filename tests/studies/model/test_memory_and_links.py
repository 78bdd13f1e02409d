from pathlib import Path

import pytest

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import BFLOAT16
from ascend_sim.studies.model.collectives import Collective, collective_us
from ascend_sim.studies.model.deployment import Deployment
from ascend_sim.studies.model.layers import ModelStep, Parallelism, layers
from ascend_sim.studies.model.memory import cache_bytes, usable_bytes, weight_bytes
from ascend_sim.studies.model.quantisation import SCHEMES
from ascend_sim.studies.model.reading import parse_config, read_config

MODELS = Path(__file__).parents[3] / "examples" / "models"
PLAIN = Deployment(load_chip("A2"), BFLOAT16)
GIB = 2**30


def test_memory_is_what_a_server_reports():
    """vLLM on two 64 GiB devices shows 28.48 GiB of weights, and 626,176 tokens of KV in 28.67 GiB."""
    config = read_config(MODELS / "qwen3-30b-a3b.json")
    weights, token = weight_bytes(config, PLAIN, Parallelism(tp=2)), cache_bytes(config, PLAIN, 2, 1)
    assert weights / GIB == pytest.approx(28.48, rel=0.002)
    assert 626_176 * token / GIB == pytest.approx(28.67, rel=0.001)
    assert (usable_bytes(PLAIN.chip) - weights) / token == pytest.approx(626_176, rel=0.02)


def test_the_cache_of_latent_and_windowed_layers():
    assert cache_bytes(read_config(MODELS / "deepseek-v3.json"), PLAIN, 8, 1) == 70_272  # as DeepSeek publishes
    per_layer = 2 * 8 * 64 * 2
    assert cache_bytes(parse_config({"model_type": "gpt_oss"}), PLAIN, 1, 1000) == 18 * per_layer * (1000 + 128)


@pytest.mark.parametrize(("scheme", "bits"), [("w8a8", 8), ("w4a16", 4.25), ("mxfp8", 8.25), ("mxfp4", 4.25)])
def test_a_scheme_holds_its_bits_and_scales_for_each_weight(scheme, bits):
    ends = 2 * 128256 * 8192
    size = weight_bytes(read_config(MODELS / "llama-3-70b.json"), PLAIN._replace(quant=SCHEMES[scheme]), Parallelism())
    assert size == pytest.approx((70.55e9 - ends) * bits / 8 + 2 * ends, rel=0.001)


def test_collectives_worked_by_hand():
    link = {"devices": 8, "gbps": 70, "efficiency": 0.5, "latency_us": 1, "launch_us": 10, "mesh": True}
    chip = load_chip({"extends": "A2", "links": [{"devices": 64, "gbps": 1}, link]})
    assert collective_us(chip, "all_reduce", 1, 10**6) == 0
    assert collective_us(chip, "all_reduce", 2, 10**6) == pytest.approx(10 + 2 * (1 + 100))  # one wire, of 5 GB/s
    assert collective_us(chip, "all_reduce", 8, 35 * 10**6) == pytest.approx(10 + 14 * (1 + 125))  # a ring
    assert collective_us(chip, "all_reduce", 8, 35) == pytest.approx(10 + 2 * (3 + 0.001))  # a tree
    assert collective_us(chip, "all_gather", 8, 35 * 10**6) == pytest.approx(10 + 3 + 875)
    assert collective_us(chip, "all_to_all", 16, 16_000) == pytest.approx(15)
    with pytest.raises(SimError, match=r"chip\.links.*128 devices; keep tp and ep to 64"):
        collective_us(chip, "all_reduce", 128, 1)


def test_a_decode_step_has_the_all_reduces_that_a_profile_shows():
    found = layers(read_config(MODELS / "qwen3-32b.json"), ModelStep("decode", 16, 4096), Parallelism(tp=16))
    sums = [(count, each) for count, work in found for each in work if isinstance(each, Collective)]
    assert sum(count for count, each in sums if (each.kind, 2 * each.elements) == ("all_reduce", 160 * 1024)) == 129
