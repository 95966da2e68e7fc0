"""Where each node goes in the picture of the graph, and which row of the matrix it gets."""
