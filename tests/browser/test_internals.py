"""What only a browser can check of our uses of Bokeh's and Panel's private parts."""

import pytest
from driving import PLOT

pytestmark = pytest.mark.internals


def test_our_page_loads_its_modules_natively(site, visit):
    app = visit(site.url)
    asked = app.page.evaluate("performance.getEntriesByType('resource').map(({name}) => name)")
    assert any(name.endswith("/live.js") for name in asked)
    assert not [name for name in asked if "shims" in name or "bokeh-gl" in name or ".css" in name]
    assert app.readouts()


def test_a_plot_is_painted_before_any_timer_and_only_its_glyph_in_use_is_prepared(site, visit):
    found = visit(site.url)(".graph .plot").evaluate(
        f"""async (host) => {{
        const view = ({PLOT})(host)
        const source = view.model.document.get_model_by_name("discs")
        const model = view.model.renderers.find((renderer) => renderer.data_source === source)
        const {{glyph, muted_glyph: unused}} = view.views.get_one(model)
        const {{canvas}} = view.canvas_view.primary
        const before = canvas.toDataURL()
        const stubs = Object.keys(unused).filter((name) => `${{unused[name]}}` === "() => {{}}")
        let called = false
        for (const name of stubs) unused[name] = () => {{ called = true }}
        window.requestAnimationFrame = () => 0  // Bokeh's own way to a paint is now closed
        source.data = Object.fromEntries(
            Object.entries(source.data).map(([name, column]) => [name, column.slice(0, 3)]))
        await new Promise((done) => setTimeout(done))
        return {{
            painted: canvas.toDataURL() !== before,
            skipped: called && stubs.filter((name) => typeof glyph[name] === "function").sort(),
        }} }}"""
    )
    steps = ["after_visuals", "map_data", "set_data", "set_visuals"]
    assert found == {"painted": True, "skipped": steps}
