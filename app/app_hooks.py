from bokeh.application.application import ServerContext

from gatviz.hosts.server.site import prepare_server


def on_server_loaded(server_context: ServerContext) -> None:
    prepare_server(server_context)
