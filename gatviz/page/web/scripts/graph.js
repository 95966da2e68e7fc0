// The node-link plot. A node's ring is its true label and its disc the prediction.

import {bend, placeNames} from "./clearance.js"
import {arrangeNeighbourhood} from "./neighbourhood.js"
import {Plot} from "./plot.js"

const MOST_NODES = 4000
const MOST_EDGES = 20000
const EDGES_PER_STROKE = 16 // a stroke each is slow to issue, and one for all is slow to fill
const NAMED_NODES = 16 // graphs this small always show names
const NAMED_LINKS = 24
const MARKED_NODES = 100 // graphs this small mark the labels that training used
const DASHES = [2, 2]
const MARKER = {marker: "circle", line_dash: [], line_color: "transparent", fill_color: "transparent"}

export class GraphPlot extends Plot {
  draw(picture, look) {
    const {scene, frame, edges, focus} = picture
    if (scene.subject !== this.picture?.scene.subject) this.reset(1, Math.min(0.25, scene.radius * 12))
    Object.assign(this, {picture, look})

    this.when("layout", [scene, edges], () => {
      this.places = this.placesInView()
      if (look.printing && look.near && focus >= 0) this.places.clear() // a file needs no hidden marks
      this.drawEdges()
    })
    const outcome = [frame.predicted.join(), frame.flipped.indexOf(1) >= 0 && frame.flipped.join()]
    this.when("rings", [this.places], () => this.write("rings", this.rings(this.places), MARKER))
    this.when("discs", [this.places, ...outcome], () => {
      this.write("discs", this.discs(this.places))
      this.write("marks", this.marks(this.places), MARKER)
    })
    const highlight = [focus, picture.head, look.column, look.near, look.pointed]
    this.when("focus", [focus >= 0 && frame, this.places, ...highlight], () => this.drawFocus())
  }

  placesInView() {
    const {x, y, shown, radius: atRest, n} = this.picture.scene
    const [left, right, low, high] = this.box
    const places = new Map()
    const pad = atRest
    for (let i = 0; i < x.length; i++) {
      const inside = x[i] > left - pad && x[i] < right + pad && y[i] > low - pad && y[i] < high + pad
      if (inside && (!shown || shown[i])) places.set(i, {x: x[i], y: y[i]})
    }
    const stride = Math.ceil(places.size / MOST_NODES)
    if (stride > 1) [...places.keys()].forEach((i, k) => k % stride && places.delete(i))
    this.sampled = stride > 1 || this.picture.scene.sampled
    this.radius = Math.min(Math.max(atRest * this.scale, 2), Math.max(13, atRest * this.width))
    this.overviewNote = this.sampled
      ? `A sample of ${places.size.toLocaleString("en")} of ${n.toLocaleString("en")} nodes. Zoom in for edges.`
      : ""
    return places
  }

  drawEdges() {
    const {scene: {x, y, directed, edgesLeftOut}, edges: {source, target}} = this.picture
    const rows = []
    let count = 0
    for (let e = 0; e < source.length && !this.sampled; e++) {
      const [j, i] = [source[e], target[e]]
      if ((directed ? i !== j : i < j) && (this.places.has(i) || this.places.has(j))) {
        if (count++ % EDGES_PER_STROKE === 0) rows.push({xs: [], ys: []})
        rows.at(-1).xs.push(x[i], x[j], NaN)
        rows.at(-1).ys.push(y[i], y[j], NaN)
      }
    }
    const crowded = !this.sampled && (edgesLeftOut || count > MOST_EDGES)
    if (crowded) this.overviewNote = "Too many edges to draw here. Zoom in, or focus a node."
    this.write("edges", crowded ? [] : rows, {
      line_color: this.look.faint, line_width: 1, line_alpha: count > 1000 ? 0.35 : 0.7,
    })
  }

  pixels(place) { return place.radius ? place.radius * this.width : this.radius }

  markers(places, keep, style) {
    const rows = []
    for (const [i, place] of places) {
      if (keep(i)) rows.push({x: place.x, y: place.y, ...style(this.pixels(place), i)})
    }
    return rows
  }

  rings(places) {
    const {picture, look} = this
    const {label, unreliable} = picture.scene
    return [
      ...this.markers(places, (i) => unreliable[i], (r) => ({
        size: 2.3 * r, line_width: 1.2, line_dash: DASHES, line_color: look.muted, fill_color: look.halo,
      })),
      ...this.markers(places, () => true, (r, i) => ({
        size: 1.5 * r, line_width: Math.max(0.26 * r, 1), line_color: picture.colour(label[i]),
        fill_color: r > 3 ? look.paper : null,
      })),
    ]
  }

  discs(places) {
    const {predicted} = this.picture.frame
    return this.markers(places, (i) => predicted[i] >= 0, (r, i) => ({
      size: Math.max(r, 2.4), fill_color: this.picture.colour(predicted[i]),
    }))
  }

  marks(places) {
    const {picture, look} = this
    const {scene, frame} = picture
    const taught = (i) => scene.trainedOn[i] === 1 && scene.n <= MARKED_NODES && !picture.isWrong(i)
    return [
      ...this.markers(places, (i) => picture.isWrong(i), (r) => ({
        marker: "x", size: Math.max(1.15 * r, 4), line_width: Math.max(r / 6, 0.8), line_color: look.ink,
      })),
      ...this.markers(places, taught, (r) => ({size: 0.36 * r, fill_color: look.paper})),
      ...this.markers(places, (i) => frame.flipped[i], (r) => ({
        marker: "square", size: Math.max(2.9 * r, 10), line_width: 2, line_color: look.accent,
      })),
    ]
  }

  drawFocus() {
    const {picture, look} = this
    const {focus, scene} = picture
    const line = (i) => (!picture.detailed ? [] : look.column ? picture.column(i) : picture.row(i))
    const [left, right, low, high] = this.box
    const near = focus >= 0 && look.near
    let places = new Map()
    let links = []
    this.note = this.overviewNote
    if (near) {
      ({places, links, note: this.note} = arrangeNeighbourhood(picture, line(focus), look.column))
      for (const place of places.values()) {
        Object.assign(place, {x: left + place.x * (right - left), y: low + place.y * (high - low)})
      }
    } else if (focus >= 0) {
      links = line(focus).filter(({node}) => node !== focus)
        .map(({node, alpha}) => ({from: focus, to: node, alpha}))
      for (const i of [...links.map(({to}) => to), focus]) places.set(i, {x: scene.x[i], y: scene.y[i]})
    }
    this.near = near ? places : null
    if (look.printing && focus < 0 && !this.overviewNote) return this.drawAllWeights()

    const centre = places.get(focus)
    const thickness = (alpha) => 0.8 + alpha * Math.max(this.width / 32, 9)
    const colour = (i) => (scene.node[i] === look.pointed ? look.accent : look.strong)
    this.when("veil", [Boolean(centre), near], () => {
      const whole = {left, right, bottom: low, top: high, fill_color: look.paper, fill_alpha: near ? 1 : 0.78}
      this.write("veil", centre ? [whole] : [])
    })
    const curves = this.curves(places, links)
    this.write("focus_edges", links.map(({to, alpha, far}, k) => ({
      ...curves[k],
      line_width: thickness(far ? alpha / 2 : alpha), line_color: far ? look.faint : colour(to),
      line_alpha: far || scene.node[to] === look.pointed ? 0.9 : Math.min(0.35 + 2.5 * alpha, 0.95),
    })))
    // A ring round the focused node stands for its self-loop.
    const own = thickness(centre && line(focus).find(({node}) => node === focus)?.alpha || 0) / 2
    const loop = this.markers(places, (i) => i === focus, (r) => ({
      size: 2.5 * Math.max(r, 4) + own + 2, line_width: own + 0.8, line_color: colour(focus), fill_color: look.paper,
    }))
    this.write("focus_nodes", [...loop, ...this.rings(places), ...this.discs(places), ...this.marks(places)], MARKER)
    this.write("names", this.namesShown(places, links, curves), {text_color: look.ink, background_fill_color: look.paper})
  }

  // For a saved figure with no focus: each node's half of an edge is as wide as its weight on it.
  drawAllWeights() {
    const {picture: {scene: {x, y}, edges: {source, target}, alpha, unit}, places} = this
    const halves = [...target].map((i, e) => ({
      x0: x[i], y0: y[i], x1: (x[i] + x[source[e]]) / 2, y1: (y[i] + y[source[e]]) / 2,
      cx: x[i], cy: y[i], line_width: alpha[e] * unit * Math.max(0.8 * this.radius, 3),
    })).filter(({x0, y0, x1, y1, line_width}) => line_width && (x0 !== x1 || y0 !== y1))
    this.write("focus_edges", halves, {line_color: this.look.strong, line_alpha: 0.75})
    this.write("focus_nodes", [...this.rings(places), ...this.discs(places), ...this.marks(places)], MARKER)
    this.write("names", this.namesShown(places, [], []), {text_color: this.look.ink, background_fill_color: this.look.paper})
  }

  // With their radii in data units. The focused node has a ring round it.
  circles(places) {
    const radius = (i, place) => (i === this.picture.focus ? 1.5 : 1.1) * this.pixels(place) / this.scale
    return new Map([...places].map(([i, place]) => [i, {x: place.x, y: place.y, radius: radius(i, place)}]))
  }

  curves(places, links) {
    const circles = this.circles(places)
    const others = this.near || links.length > NAMED_LINKS ? [] : [...circles.values()]
    return links.map(({from, to}) => bend(circles.get(from), circles.get(to), others))
  }

  namesShown(places, links, curves) {
    const {picture, look} = this
    const {scene, focus} = picture
    const all = scene.n <= NAMED_NODES && !this.near
    if (!all && focus < 0) return []
    const circles = this.circles(all ? this.places : places)
    const neighbours = links.filter(({far}) => !far).slice(0, NAMED_LINKS).map(({to}) => to)
    neighbours.sort((a, b) => a - b) // by strength, names would hop about as a slider moves
    const named = all ? [...circles.keys()] : [...(this.near ? [] : [focus]), ...neighbours]
    const names = named.map((i) => ({
      circle: circles.get(i), shorten: (letters) => picture.shortName(i, letters), text_color: i === focus ? look.strong : look.ink,
    }))
    const centre = all ? {x: 0.5} : circles.get(focus)
    // In a ring, a name that stepped aside would seem to be the next node's.
    const obstacles = this.near ? null : {circles: [...circles.values()], curves: curves.slice(0, NAMED_LINKS)}
    return placeNames(names, centre, obstacles, this.scale, this.box)
  }

  anchor() {
    const {focus, scene} = this.picture
    return focus < 0 ? null : [scene.x[focus], scene.y[focus]]
  }

  inSight([x, y]) {
    const [left, right, low, high] = this.box
    return x >= left && x <= right && y >= low && y <= high
  }

  nodeAt({x, y}) {
    let [nearest, least] = [-1, Infinity]
    for (const [i, place] of this.near ?? this.places) {
      const distance = Math.hypot(place.x - x, place.y - y) * this.scale
      if (distance < Math.min(least, Math.max(1.3 * this.pixels(place), 9))) [nearest, least] = [i, distance]
    }
    return nearest
  }

  pickAt(point) {
    return {node: this.picture.scene.node[this.nodeAt(point)] ?? null}
  }

  describe(point) {
    const {picture} = this
    const i = this.nodeAt(point)
    if (i < 0) return null
    const [label, predicted] = [picture.scene.label[i], picture.frame.predicted[i]]
    return [
      `Node ${picture.scene.name[i]}`,
      label >= 0 && `true: ${picture.className(label)}`,
      predicted >= 0 && `predicted: ${picture.className(predicted)}`,
      picture.scene.unreliable[i] && "unreliable features",
    ]
  }
}
