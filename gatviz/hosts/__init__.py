"""Where the page runs: on a server, or in one offline file."""
