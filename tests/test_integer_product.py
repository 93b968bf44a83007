"""The one-node graph that tells whether this processor's int8 products saturate."""

from importlib.resources import files

import numpy as np

from fieldassist.models.sessions import Device, Session
from fieldassist_export.graph_writer import GraphWriter


def test_the_shipped_graph_is_one_integer_product(tmp_path):
    graph = GraphWriter(tmp_path / "integer_product.onnx")
    operands = graph.input("a", np.uint8, [4, 64]), graph.input("b", np.int8, [64, 16])
    graph.op("MatMulInteger", *operands, outputs=[graph.output("product", np.int32, [4, 16])])
    graph.save()
    shipped = files("fieldassist.models") / "integer_product.onnx"
    assert shipped.read_bytes() == (tmp_path / "integer_product.onnx").read_bytes()


def test_the_largest_int8_products_are_exact_on_this_processor(tmp_path):
    graph = GraphWriter(tmp_path / "model.onnx")
    weights, zeros = np.full((64, 16), 127, np.int8), (np.array(0, np.uint8), np.array(0, np.int8))
    product = graph.output("product", np.int32, [4, 16])
    graph.op("MatMulInteger", graph.input("a", np.uint8, [4, 64]), weights, *zeros, outputs=[product])
    graph.save()
    (result,) = Session(tmp_path / "model.onnx", Device.CPU).run({"a": np.full((4, 64), 255, np.uint8)})
    assert (result == 64 * 255 * 127).all()
