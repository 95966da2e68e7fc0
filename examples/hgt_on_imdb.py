"""HGT tells a film's genre from its plot, director and actors. Whom does a film attend to?

Needs typed/imdb.npz (after Fu et al. 2020) in the folder that GATVIZ_DATA names.
"""

import os
from pathlib import Path

import numpy as np
import torch
from torch_geometric.data import HeteroData
from torch_geometric.nn import HGTConv
from torch_geometric.utils import scatter

import gatviz

torch.manual_seed(0)
arrays = np.load(Path(os.environ["GATVIZ_DATA"]) / "typed" / "imdb.npz")
data = HeteroData()
films = data["film"]
films.y, films.title = torch.tensor(arrays["genre"]), arrays["title"].tolist()
films.class_names = ["Action", "Comedy", "Drama"]
films.train_mask = torch.rand(len(films.y)) < 0.6
films.test_mask = ~films.train_mask

# A film's features are the 300 commonest plot words. A person's are the mean over their films.
film, word = torch.tensor(arrays["movie_word"])
words = torch.zeros(len(films.y), int(word.max()) + 1).index_put((film, word), torch.ones(1))
films.x = words[:, words.sum(0).argsort(descending=True, stable=True)[:300]]
for kind, does, has in (("director", "directs", "directed_by"), ("actor", "acts_in", "stars")):
    film, person = edges = torch.tensor(arrays[f"movie_{kind}"])
    data[kind].x = scatter(films.x[film], person, reduce="mean")
    data[kind, does, "film"].edge_index = edges.flip(0)
    data["film", has, kind].edge_index = edges


class HGT(torch.nn.Module):
    def __init__(self, metadata, width=16):
        super().__init__()
        self.embed, self.classify = torch.nn.Linear(300, width), torch.nn.Linear(width, 3)
        self.layers = torch.nn.ModuleList(HGTConv(width, width, metadata, 2) for _ in range(2))

    def forward(self, x_dict, edge_index_dict):
        x_dict = {kind: self.embed(x).relu() for kind, x in x_dict.items()}
        for layer in self.layers:
            x_dict = layer(x_dict, edge_index_dict)
        return self.classify(x_dict["film"])


model = HGT(data.metadata())
optimiser = torch.optim.Adam(model.parameters(), lr=0.02, weight_decay=1e-4)
for _ in range(25):
    optimiser.zero_grad()
    logits = model(data.x_dict, data.edge_index_dict)[films.train_mask]
    torch.nn.functional.cross_entropy(logits, films.y[films.train_mask]).backward()
    optimiser.step()

if __name__ == "__main__":
    gatviz.explore(data, model).show()
