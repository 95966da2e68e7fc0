"""One HTML file that needs no server."""
