from gatviz.hosts.server.site import prepare_server


def on_server_loaded(server_context: object) -> None:
    prepare_server()
