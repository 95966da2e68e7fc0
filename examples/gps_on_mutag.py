"""A graph transformer (GPS) tells which molecules cause mutations. Each atom attends to all.

Needs molecules/MUTAG/raw/ (Debnath et al. 1991) in the folder that GATVIZ_DATA names.
"""

import os
import shutil
import tempfile
from pathlib import Path

import torch
from torch_geometric.data import Batch
from torch_geometric.datasets import TUDataset
from torch_geometric.nn import GINEConv, GPSConv, global_add_pool

import gatviz

torch.manual_seed(0)
with tempfile.TemporaryDirectory() as folder:  # TUDataset writes next to the files that it reads
    raw = Path(os.environ["GATVIZ_DATA"]) / "molecules" / "MUTAG" / "raw"
    shutil.copytree(raw, Path(folder) / "MUTAG" / "raw")
    molecules = list(TUDataset(folder, "MUTAG").shuffle())
data, training = molecules[:48], Batch.from_data_list(molecules[48:])
for molecule in data:  # what the one-hot columns of x and edge_attr stand for
    molecule.elements = ["C", "N", "O", "F", "I", "Cl", "Br"]
    molecule.bond_orders = [1.5, 1, 2, 3]
    molecule.class_names = ["Not mutagenic", "Mutagenic"]


class GPS(torch.nn.Module):
    def __init__(self, width=16):
        super().__init__()
        self.embed, self.classify = torch.nn.Linear(7, width), torch.nn.Linear(width, 2)
        self.layers = torch.nn.ModuleList(
            GPSConv(width, GINEConv(torch.nn.Linear(width, width), edge_dim=4), heads=2)
            for _ in range(2)
        )

    def forward(self, x, edge_index, edge_attr, batch):
        x = self.embed(x)
        for layer in self.layers:
            x = layer(x, edge_index, batch, edge_attr=edge_attr)
        return self.classify(global_add_pool(x, batch) / 10)


model = GPS()
optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
for _ in range(50):
    optimiser.zero_grad()
    logits = model(training.x, training.edge_index, training.edge_attr, training.batch)
    torch.nn.functional.cross_entropy(logits, training.y).backward()
    optimiser.step()

if __name__ == "__main__":
    gatviz.explore(data, model).show()
