"""Each test fails when a private part of torch or PyG that we lean on has changed."""

import inspect
import re
import types
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric")

from pyg_models import make, module, run  # noqa: E402
from torch_geometric import nn, utils  # noqa: E402

from gatviz.models.pyg import internals  # noqa: E402
from gatviz.models.pyg.copy import private_copy  # noqa: E402


def test_the_caches_are_all_that_pygs_layers_have():
    sources = (path.read_text() for path in Path(nn.conv.__file__).parent.glob("*.py"))
    found = {name for text in sources for name in re.findall(r"self\.(_cached_\w+)", text)}
    assert found == set(internals.CACHES)


def test_a_copy_is_not_compiled():
    inner = torch.nn.Linear(1, 1)
    assert internals.uncompiled(torch.compile(inner, backend="eager")) is inner
    before = set(vars(inner))
    inner.compile(backend="eager")
    [added] = set(vars(inner)) - before
    assert getattr(private_copy(inner), added) is None


def test_a_copy_leaves_lightnings_trainer_behind():
    assert private_copy(module(None, _trainer=["a data set"]))._trainer is None


@pytest.mark.parametrize(
    "groups", [{"index": torch.zeros(4).long()}, {"ptr": torch.tensor([0, 4])}]
)
def test_pygs_softmax_is_seen_and_its_result_replaced(groups):
    model = module(lambda self, x: utils.softmax(x, **groups))
    trace = run(model, make(), uniform=True, output="values")
    assert_allclose(trace.readouts[0].alpha, 0.25)
    assert_allclose(trace.output, 0.25)


def test_the_fused_softmax_of_pyg_lib(monkeypatch):
    """pyg-lib is not on PyPI, so an operator of the same name stands in for it."""
    assert f"pyg_lib.ops.{internals.FUSED_SOFTMAX}(" in inspect.getsource(utils.softmax)
    with torch.library._scoped_library("stand_in", "DEF") as library:
        library.define("softmax_csr(Tensor src, Tensor ptr, int dim) -> Tensor")
        library.impl("softmax_csr", lambda src, ptr, dim: src.softmax(dim), "CPU")
        fused = types.SimpleNamespace(ops=torch.ops.stand_in)
        monkeypatch.setitem(utils.softmax.__globals__, "pyg_lib", fused)
        monkeypatch.setattr(pyg.typing, "WITH_SOFTMAX", True)
        test_pygs_softmax_is_seen_and_its_result_replaced({"ptr": torch.tensor([0, 4])})


def test_rgat_tells_its_relation_even_when_that_has_no_edges():
    conv = nn.RGATConv(5, 3, 3, attention_mechanism="within-relation")
    [layer] = run(conv, make(edge_type=torch.tensor([2, 2, 0, 0, 0, 2, 2]))).layers
    assert layer.relation.tolist() == [0, 0, 0, 2, 2, 2, 2]


def test_multi_head_attention_calls_our_softmax():
    model = module(lambda self, x: self.attn(x, x, x)[1], attn=torch.nn.MultiheadAttention(5, 1))
    assert_allclose(run(model, make(), uniform=True, output="values").output, 0.25)
