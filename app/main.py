"""`panel serve app` runs this once for each visitor."""

from gatviz.hosts.server.site import visitor_page

visitor_page().servable(location=False)
