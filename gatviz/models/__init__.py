"""Where networks come from: the network file, torch modules and recordings."""
