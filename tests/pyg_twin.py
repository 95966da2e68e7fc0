"""A gatviz network rebuilt from PyG's layers, with the same weights. Benchmarks use it too."""

import torch
from torch_geometric.nn import GATConv, GATv2Conv


def conv_of(layer, dropout=0.0):
    f_in, _, heads, f = layer.W.shape
    W, a, bias, *skip = (torch.tensor(weight) for weight in layer.weights)
    if layer.scorer.kind == "gat":
        conv = GATConv(f_in, f, heads, dropout=dropout, residual=bool(skip))
        weights = {"lin.weight": W.flatten(1).T, "att_dst": a[None, :, 0], "att_src": a[None, :, 1]}
    else:
        conv = GATv2Conv(f_in, f, heads, dropout=dropout, residual=bool(skip))
        weights = {"att": a[None, :, 0]}
        for k, name in enumerate(["lin_l", "lin_r"]):  # of the source, then of the target
            weights[f"{name}.weight"] = W[:, k].flatten(1).T
            weights[f"{name}.bias"] = torch.zeros(heads * f)
    if skip:
        weights["res.weight"] = skip[0].flatten(1).T
    conv.to(W.dtype).load_state_dict(weights | {"bias": bias.flatten()})
    return conv


class Twin(torch.nn.Module):
    def __init__(self, network, dropout=0.0):
        super().__init__()
        self.convs = torch.nn.ModuleList(conv_of(layer, dropout) for layer in network.layers)

    def forward(self, x, edge_index):
        attention = []
        for conv in self.convs:
            x = torch.nn.functional.elu(x) if attention else x
            x, edges_and_alpha = conv(x, edge_index, return_attention_weights=True)
            attention.append(edges_and_alpha)
        return x, attention
