"""What a browser is sent: columns, Bokeh figures and HTML. web/ has every script and style."""
