"""The explorer as a whole web page, with its view in the URL."""

import json
import re
import sys
import threading
from collections.abc import Mapping

import panel as pn
from bokeh.application.application import ServerContext
from jinja2 import Environment
from threadpoolctl import threadpool_limits

from gatviz.hosts.internals import NATIVE_IMPORT, check_origins, web_application_of
from gatviz.hosts.server import assets
from gatviz.hosts.server.explorer import Explorer
from gatviz.hosts.server.links import open_link
from gatviz.lessons.cards import Place
from gatviz.lessons.lesson import Lesson, built_in_lessons
from gatviz.page import scripts
from gatviz.page.shell import TITLE, document_head
from gatviz.state.state import DEFAULT_HEADS, MAX_HEADS, State

# Panel's own templates load fonts and scripts from other hosts, and bundles that we never use.
# Bokeh's widgets and tables must stay, because Panel's script imports them as it loads.
_templates = Environment()
_templates.tests["unused"] = re.compile("bokeh-gl|tabulator|luxon|es-module-shims").search
_templates.globals |= {
    "native_import": NATIVE_IMPORT,
    "imports": json.dumps({"imports": {scripts.PACKAGE: f"./static/{assets.OURS}"}}),
    "modules": [f"./static/{assets.OURS}{name}" for name in scripts.sources()],
}
TEMPLATE = _templates.from_string(
    """<!DOCTYPE html><html lang="en"><head>{{ head }}
    <script type="importmap">{{ imports }}</script><script>{{ native_import }}</script>
    {% for line in bokeh_js.splitlines() if not ("<script" in line and line is unused) %}{{ line }}
    {% endfor %}{% for url in modules %}<link rel="modulepreload" href="{{ url }}">{% endfor %}
    </head><body><main>
    {% for root in doc.roots %}<div id="{{ root.elementid }}" data-root-id="{{ root.id }}"
    style="display: contents"></div>{% endfor %}</main>{{ plot_script }}</body></html>"""
)


def visitor_page(
    opening: State | None = None,
    lessons: Mapping[str, Lesson] | None = None,
    place: Place | None = None,
) -> Explorer:
    """Build the current visitor's explorer, as their link describes it."""
    state, lessons = opening.copy() if opening else State(), lessons or built_in_lessons()
    query = {
        name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()
    }
    appearance, place, notice = open_link(query, state, lessons, place)
    if document := pn.state.curdoc:
        document.title, document.template = TITLE, TEMPLATE
        document.template_variables["head"] = document_head(appearance)
        pn.config.browser_info = False  # for this session, which would never read its messages
        # live.js reloads the link instead, which also works after the server has restarted.
        document.config.update(reconnect_session=False, notify_connection_status=False)
    layout = {"sizing_mode": "stretch_both", "margin": 0}
    return Explorer(state, appearance, lessons, place, linkable=True, notice=notice, **layout)


def prepare_server(context: ServerContext) -> None:
    """Call once, as the server starts. The default scene trains before anyone needs it."""
    check_origins(context)
    assets.add_to(web_application_of(context))
    # A server's cores are for its visitors. BLAS's threads would spin on them while idle.
    threadpool_limits(1, user_api="blas")
    sys.setswitchinterval(0.001)  # how long a worker thread may keep the event loop waiting

    def train() -> None:
        state = State()
        for state.heads in (DEFAULT_HEADS, *range(1, MAX_HEADS + 1)):
            state.snapshot()

    threading.Thread(target=train, name="gatviz-warm-up", daemon=True).start()
