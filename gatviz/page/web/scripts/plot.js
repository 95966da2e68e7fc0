// What the two plots share: a Bokeh figure in a square element, with zoom, clicks and hover.

const DRAG_PIXELS = 5

// Bokeh waits out a timer and then an animation frame, so that a drag misses every other frame.
// This paints as soon as the last changed data source has been read.
function paintWithoutDelay(view) {
  let updating = 0
  for (const renderer of view.model.renderers.map((model) => view.views.get_one(model))) {
    // Nothing is ever selected, muted or thinned out, yet Bokeh prepares a glyph for each.
    for (const unused of ["decimated", "selection", "nonselection", "muted"]) {
      const glyph = renderer[`${unused}_glyph`]
      for (const step of ["set_data", "set_visuals", "after_visuals", "map_data"]) glyph[step] = () => {}
    }
    const update = renderer.update_data.bind(renderer)
    renderer.update_data = async (indices) => {
      updating++
      await update(indices).finally(() => updating--)
      if (!updating) view.repaint()
    }
  }
}

export class Plot {
  // `events` has pick(what), hover(), resized() and moved(box, or null for everything).
  static async create(spec, host, events) {
    const [view] = (await Bokeh.embed.embed_item(structuredClone(spec), host)).roots
    return new this(view, host, events)
  }

  constructor(view, host, events) {
    Object.assign(this, {view, host, events, model: view.model, drawn: {}, margin: 0})
    const sources = this.model.renderers.map((renderer) => renderer.data_source)
    this.sources = Object.fromEntries(sources.map((source) => [source.name, source]))
    paintWithoutDelay(view)
    view.canvas_view.events_el.removeAttribute("tabindex") // the host, which has a name, takes the keys
    this.width = host.clientWidth
    this.resizer = new ResizeObserver(() => {
      this.width = host.clientWidth
      events.resized?.()
    })
    this.resizer.observe(host)
    for (const range of [this.model.x_range, this.model.y_range]) {
      range.change.connect(() => this.rangeChanged())
    }

    let pressed = null
    host.addEventListener("pointerdown", (event) => { pressed = event }, true)
    host.addEventListener("click", (event) => {
      const moved = pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) > DRAG_PIXELS
      host.focus({preventScroll: true})
      if (moved || !this.picture) return
      this.point(event, pressed?.pointerType === "touch")
      events.pick(this.pickAt(this.locate(this.pointer)))
    })
    host.addEventListener("pointermove", (event) => this.point(event.buttons ? null : event))
    host.addEventListener("pointerleave", () => this.pointer?.touch || this.point(null))
  }

  // Keeps where the pointer is, in pixels from the corner, so that the tooltip can follow the picture.
  point(event, touch = false) {
    const corner = this.host.getBoundingClientRect()
    this.pointer = event && {x: event.x - corner.x, y: event.y - corner.y, touch}
    this.events.hover()
  }

  remove() {
    this.resizer.disconnect()
    const {document} = this.model
    document.clear()
    Bokeh.documents.splice(Bokeh.documents.indexOf(document), 1)
  }

  // [left, right, low y, high y] in data units.
  get box() {
    const {x_range: x, y_range: y} = this.model
    return [x.min, x.max, y.min, y.max]
  }

  set box([left, right, low, high]) {
    this.model.x_range.setv({start: left, end: right})
    this.model.y_range.setv(this.flipped ? {start: high, end: low} : {start: low, end: high})
  }

  get isZoomed() { return this.box[1] - this.box[0] < 0.999 * this.extent }

  // Pixels per data unit.
  get scale() { return Math.max(this.width - this.margin, 1) / (this.box[1] - this.box[0]) }

  // Show everything: both axes run from 0 to `extent`, and zoom in as far as `closest`.
  reset(extent = this.extent, closest = this.closest) {
    Object.assign(this, {extent, closest})
    for (const range of [this.model.x_range, this.model.y_range]) {
      range.setv({bounds: [0, extent], min_interval: closest})
    }
    this.box = [0, extent, 0, extent]
  }

  zoomBy(factor) {
    const [left, right, low, high] = this.box
    const size = Math.min(Math.max((right - left) / factor, this.closest), this.extent)
    this.centreOn(this.anchor() ?? [(left + right) / 2, (low + high) / 2], size)
  }

  centreOn(point, size) {
    const [x, y] = point.map((centre) => Math.min(Math.max(centre - size / 2, 0), this.extent - size))
    this.box = [x, x + size, y, y + size]
  }

  // Only a new focus moves the view, so that the reader can still pan away from it.
  followFocus() {
    const node = this.picture.scene.node[this.picture.focus]
    if (node === this.followed) return
    this.followed = node
    const point = this.anchor()
    if (point && this.isZoomed && !this.inSight(point)) this.centreOn(point, this.box[1] - this.box[0])
  }

  rangeChanged() {
    this.settling ??= Promise.resolve().then(() => {
      this.settling = null
      // An active pan tool swallows touch, so the page scrolls unless there is somewhere to pan.
      this.model.toolbar.tools[0].active = this.isZoomed
      if (this.picture) this.draw(this.picture, this.look)
      this.events.moved(this.isZoomed ? this.box : null)
    })
  }

  locate({x, y}) {
    const {x_scale, y_scale} = this.view.frame
    return {x: x_scale.invert(x), y: y_scale.invert(y)}
  }

  // Run `redraw` if any of `inputs` differs from last time.
  when(name, inputs, redraw) {
    const all = [...inputs, this.look.theme, this.width, ...this.box]
    if (this.drawn[name]?.every((value, k) => value === all[k])) return
    this.drawn[name] = all
    redraw()
  }

  // One write to a data source. `shared` holds the values that all rows have in common.
  write(name, rows, shared = {}) {
    const source = this.sources[name]
    if (!rows.length && !source.get_length()) return
    const columns = Object.keys(source.data)
    source.setv({
      data: Object.fromEntries(columns.map((c) => [c, rows.map((row) => row[c] ?? shared[c] ?? 0)])),
    }, {check_eq: false})
  }
}
