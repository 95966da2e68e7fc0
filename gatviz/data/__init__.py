"""Where graphs come from: scenes, datasets, tables, documents, NetworkX and PyG data."""
