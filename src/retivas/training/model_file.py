"""Between a torch network and a model file."""

import io
import warnings
from collections.abc import Mapping

import onnx
import torch

from retivas.errors import RetivasError
from retivas.io.models import FORMAT_KEY, FORMAT_VERSION, Model
from retivas.methods.net.inputs import MULTIPLE
from retivas.training.network import UNet


def to_model_file(network: UNet, notes: Mapping[str, str]) -> bytes:
    """The weights keep their names, so that a model file can be trained further."""
    graph, names = io.BytesIO(), ["photo", *network.outputs]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the newer exporter needs more packages and stores paths
        torch.onnx.export(
            network.folded(),
            (torch.zeros(1, network.inputs, MULTIPLE, MULTIPLE),),
            graph,  # type: ignore[arg-type]
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={name: {2: f"{name}_height", 3: f"{name}_width"} for name in names},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(graph.getvalue())
    properties = {FORMAT_KEY: str(FORMAT_VERSION), **notes}
    onnx.helper.set_model_props(model, properties)
    return bytes(model.SerializeToString())


def from_model(model: Model, architecture: UNet) -> UNet:
    graph = onnx.load_from_string(model.content).graph
    weights = {stored.name: torch.tensor(onnx.numpy_helper.to_array(stored)) for stored in graph.initializer}
    # The exporter stores equal tensors once, and names the others through Identity nodes.
    twins = (node for node in graph.node if node.op_type == "Identity" and node.input[0] in weights)
    weights |= {node.output[0]: weights[node.input[0]] for node in twins}
    network = architecture.folded()
    try:
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
    except (KeyError, RuntimeError) as error:
        raise RetivasError("the model to start from has another architecture") from error
    return network
