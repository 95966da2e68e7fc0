"""AttentiveFP predicts how well a molecule dissolves in water. Which atoms does it attend to?

Needs RDKit, and molecules/esol.csv (Delaney 2004) in the folder that GATVIZ_DATA names.
"""

import os
from pathlib import Path

import pandas as pd
import torch
from torch_geometric.loader import DataLoader
from torch_geometric.nn import AttentiveFP
from torch_geometric.utils import from_smiles

import gatviz

torch.manual_seed(0)
table = pd.read_csv(Path(os.environ["GATVIZ_DATA"]) / "molecules" / "esol.csv")
molecules = []
for smiles, solubility in table.sample(frac=1, random_state=0).itertuples(index=False):
    molecule = from_smiles(smiles)  # it keeps `smiles`, from which gatviz draws the molecule
    element = torch.nn.functional.one_hot(molecule.x[:, 0], 54)  # up to iodine
    molecule.x = torch.cat([element, molecule.x[:, 2:] / 2], dim=1)
    molecule.edge_attr = molecule.edge_attr / 4
    molecule.y = torch.tensor([[solubility]])
    molecules.append(molecule)
data, training = molecules[:128], molecules[128:]

model = AttentiveFP(61, 32, 1, edge_dim=3, num_layers=2, num_timesteps=2)
optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
batches = list(DataLoader(training, batch_size=100))
for _ in range(15):
    for batch in batches:
        optimiser.zero_grad()
        predicted = model(batch.x, batch.edge_index, batch.edge_attr, batch.batch)
        torch.nn.functional.mse_loss(predicted, batch.y).backward()
        optimiser.step()

if __name__ == "__main__":
    gatviz.explore(data, model).show()
