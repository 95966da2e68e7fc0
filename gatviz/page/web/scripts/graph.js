// The node-link plot. A node's ring is its true label and its disc the prediction.

import {DensityImage, formulaRows} from "./backdrop.js"
import {bend, placeNames} from "./clearance.js"
import {arcRows, edgeRows, paletteColour, tipRows} from "./edges.js"
import {arrangeNeighbourhood} from "./neighbourhood.js"
import {litPaths} from "./paths.js"
import {Plot} from "./plot.js"
import {SHARED} from "./shared.js"

const DASHES = [2, 2]
const MARKER = {marker: "circle", line_dash: [], line_color: "transparent", fill_color: "transparent"}

export class GraphPlot extends Plot {
  draw(picture, look) {
    const {scene, frame, edges, focus} = picture
    if (scene.subject !== this.picture?.scene.subject) this.reset(1, Math.min(0.25, scene.radius * 12))
    Object.assign(this, {picture, look})

    this.when("layout", [scene], () => { this.places = this.placesInView() })
    // Under the veil, edges keep their widths until those change, and are then drawn plain.
    const weights = [frame.layers[picture.layer], picture.head, picture.scale, frame.tints?.quantity]
    if (focus < 0 || weights.some((value, k) => value !== this.weights?.[k])) this.weights = focus < 0 ? weights : null
    this.when("edges", [this.places, edges, ...(this.weights ?? [null, null, null, null])], () => this.drawEdges())
    this.tints = frame.tints && picture.tints()
    const outcome = [frame.predicted, frame.wrong, frame.flipped, this.tints].map((column) => column?.join())
    const rings = [Boolean(frame.tints), frame.tints?.rings?.join()]
    this.when("rings", [this.places, ...rings], () => this.write("rings", this.rings(this.places), MARKER))
    this.when("discs", [this.places, frame.tints?.quantity, ...outcome], () => {
      this.write("discs", this.discs(this.places), MARKER)
      this.write("marks", this.marks(this.places), MARKER)
    })
    const highlight = [focus, picture.head, picture.scale, edges, look.column, look.near, look.pointed, look.paths]
    this.when("focus", [focus >= 0 && frame, this.places, ...highlight], () => this.drawFocus())
    this.when("formula", [scene.molecule, Boolean(this.near)], () => {
      const {bonds = [], atoms = []} = scene.molecule && !this.near ? formulaRows(scene, look, this.radius) : {}
      this.write("bonds", bonds)
      this.write("atoms", atoms)
    })
    this.note = this.focusNote ?? this.overviewNote
  }

  placesInView() {
    const {scene: {x, y, shown, radius: atRest, whole, molecule}, density} = this.picture
    const [left, right, low, high] = this.box
    const places = new Map()
    const pad = atRest
    for (let i = 0; i < x.length; i++) {
      const inside = x[i] > left - pad && x[i] < right + pad && y[i] > low - pad && y[i] < high + pad
      if (inside && (!shown || shown[i])) places.set(i, {x: x[i], y: y[i]})
    }
    this.crowded = Boolean(density) && (!whole || places.size > SHARED.MOST_NODES)
    ;(this.density ??= new DensityImage(this.host)).draw(this.crowded && density, this.box)
    this.radius = molecule ? atRest * this.scale : Math.min(Math.max(atRest * this.scale, 2), Math.max(13, atRest * this.width))
    return this.crowded ? new Map() : places
  }

  drawEdges() {
    const {picture, look, places, radius, crowded} = this
    const {n, edgesLeftOut, molecule} = picture.scene
    const weighted = Boolean(this.weights) && picture.frame.tints?.quantity !== "readout" // one kind of attention at a time
    const rows = crowded || (molecule && !weighted) ? [] : !edgesLeftOut && edgeRows(picture, look, places, radius, weighted)
    this.overviewNote = crowded ? `${n.toLocaleString("en")} nodes: ${SHARED.WORDS.density}. Click to zoom in.`
      : !rows ? "Too many edges to draw here. Zoom in, or focus a node."
      : weighted && picture.alpha.length ? `Width: ${SHARED.WORDS.halves}.` : ""
    this.write("edges", rows || [])
    this.write("tips", weighted && rows ? tipRows(picture, look, radius) : [])
    this.write("arcs", weighted && !crowded ? arcRows(picture, look, radius) : [])
  }

  pixels(place) { return place.radius ? place.radius * this.width : this.radius }

  markers(places, keep, style) {
    const rows = []
    for (const [i, place] of places) {
      if (keep(i)) rows.push({x: place.x, y: place.y, ...style(this.pixels(place), i)})
    }
    return rows
  }

  shape(i) { return SHARED.SHAPES[(this.picture.scene.type?.[i] ?? 0) % SHARED.SHAPES.length] }

  tint(step) {
    const {quantity, steps} = this.picture.frame.tints
    return step ? paletteColour(this.look.palettes[quantity], (step - 1) / (steps - 1)) : SHARED.UNKNOWN
  }

  rings(places) {
    const {picture, look} = this
    const {scene: {label, unreliable, molecule}, frame: {tints}} = picture
    const halos = this.markers(places, (i) => unreliable[i], (r) => ({
      size: SHARED.HALO * r, line_width: 1.2, line_dash: DASHES, line_color: look.muted, fill_color: look.halo,
    }))
    if (tints && !tints.rings) return halos
    // An atom with no label is its letter alone, which needs only a clear ground.
    const bare = (i) => molecule && !this.near && !tints && label[i] < 0
    return [...halos, ...this.markers(places, (i) => !bare(i) || molecule.atoms.includes(i), (r, i) => ({
      marker: this.shape(i), size: SHARED.RING * r, line_width: Math.max(SHARED.RING_WIDTH * r, 1),
      line_color: bare(i) ? look.paper : tints ? this.tint(tints.rings[i]) : picture.colour(label[i]),
      fill_color: r > 3 ? look.paper : null,
    }))]
  }

  discs(places) {
    const {predicted, tints} = this.picture.frame
    const size = tints && !tints.rings ? SHARED.RING + SHARED.RING_WIDTH : SHARED.DISC
    return this.markers(places, (i) => (tints ? this.tints[i] || !tints.rings : predicted[i] >= 0), (r, i) => ({
      marker: this.shape(i), size: Math.max(size * r, 2.4),
      fill_color: tints ? this.tint(this.tints[i]) : this.picture.colour(predicted[i]),
    }))
  }

  marks(places) {
    const {picture, look} = this
    const {scene, frame} = picture
    const taught = (i) => scene.trainedOn[i] === 1 && scene.n <= SHARED.MARKED_NODES && !frame.tints && !picture.isWrong(i)
    return [
      ...this.markers(places, (i) => picture.isWrong(i) && !frame.tints, (r) => ({
        marker: "x", size: Math.max(SHARED.CROSS * r, 4), line_width: Math.max(r / 6, 0.8), line_color: look.ink,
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
    const lit = litPaths(picture, look)
    const near = lit ? lit.inRings : focus >= 0 && look.near
    let places = new Map()
    let links = []
    this.focusNote = focus < 0 ? null : this.crowded ? this.overviewNote : ""
    if (lit) ({places, links, note: this.focusNote} = lit)
    if (near) {
      if (!lit) ({places, links, note: this.focusNote} = arrangeNeighbourhood(picture, line(focus), look.column))
      for (const place of places.values()) {
        Object.assign(place, {x: left + place.x * (right - left), y: low + place.y * (high - low)})
      }
    } else if (focus >= 0 && !lit) {
      links = line(focus).filter(({node}) => node !== focus)
        .map((cell) => ({...cell, from: focus, to: cell.node}))
      for (const i of [...links.map(({to}) => to), focus]) places.set(i, {x: scene.x[i], y: scene.y[i]})
    }
    this.near = near ? places : null

    const centre = places.get(focus)
    const thickness = (alpha) => 0.8 + Math.min(alpha / picture.top, 1) * (picture.top < 1 ? 0.5 : 1) * Math.max(this.width / 32, 9)
    const colour = (i) => (scene.node[i] === look.pointed ? look.accent : look.strong)
    this.when("veil", [Boolean(centre || lit), near], () => {
      const whole = {left, right, bottom: low, top: high, fill_color: look.paper, fill_alpha: near ? 1 : 0.78}
      this.write("veil", centre || lit ? [whole] : [])
    })
    const curves = this.curves(places, links)
    this.write("focus_edges", links.map(({to, alpha, far, beyond, tone}, k) => ({
      ...curves[k], line_dash: beyond ? [1, 3 + Math.round(thickness(alpha) / 2)] : [],
      line_width: thickness(far || beyond ? alpha / 2 : alpha), line_color: tone ?? (far ? look.faint : colour(to)),
      line_alpha: far || scene.node[to] === look.pointed ? 0.9 : Math.min(0.35 + 2.5 * alpha / picture.top, 0.95),
    })))
    // A ring round the focused node stands for its self-loop.
    const own = thickness(lit?.own ?? (centre && line(focus).find(({node}) => node === focus)?.alpha || 0)) / 2
    const loop = this.markers(places, (i) => i === focus, (r) => ({
      size: 2.5 * Math.max(r, 4) + own + 2, line_width: own + 0.8, line_color: colour(focus), fill_color: look.paper,
    }))
    this.write("focus_nodes", [...loop, ...this.rings(places), ...this.discs(places), ...this.marks(places)], MARKER)
    this.write("names", this.namesShown(places, links, curves), {text_color: look.ink, background_fill_color: look.paper})
  }

  // With their radii in data units. The focused node has a ring round it.
  circles(places) {
    const radius = (i, place) => (i === this.picture.focus ? 1.5 : 1.1) * this.pixels(place) / this.scale
    return new Map([...places].map(([i, place]) => [i, {x: place.x, y: place.y, radius: radius(i, place)}]))
  }

  curves(places, links) {
    const circles = this.circles(places)
    const others = this.near || links.length > SHARED.NAMED_LINKS ? [] : [...circles.values()]
    return links.map(({from, to}) => bend(circles.get(from), circles.get(to), others))
  }

  namesShown(places, links, curves) {
    const {picture, look} = this
    const {scene, focus} = picture
    const all = scene.n <= SHARED.NAMED_NODES && !this.near && !scene.molecule
    if (!all && focus < 0 && !links.length) return []
    const circles = this.circles(all ? this.places : places)
    const ends = links.filter(({far}) => !far).slice(0, SHARED.NAMED_LINKS).flatMap(({from, to}) => (focus < 0 ? [from, to] : to))
    const neighbours = [...new Set(ends)].filter((i) => i !== focus)
    // Where room is short, the first names get it. By strength, they would hop about as a slider moves.
    const adjacent = new Set(links.filter(({from}) => from === focus).map(({to}) => to))
    neighbours.sort((a, b) => adjacent.has(b) - adjacent.has(a) || a - b)
    const first = [...(this.near || focus < 0 ? [] : [focus]), ...neighbours]
    const named = all ? [...new Set([...first, ...circles.keys()])].filter((i) => circles.has(i)) : first
    const names = named.map((i) => ({
      circle: circles.get(i), shorten: (letters) => picture.shortName(i, letters), text_color: i === focus ? look.strong : look.ink,
      minor: !all && focus >= 0 && i !== focus && !adjacent.has(i),
    }))
    const centre = all ? {x: 0.5} : circles.get(focus) ?? {x: 0.5, y: 0.5}
    // In a ring, a name that stepped aside would seem to be the next node's.
    const obstacles = this.near ? null : {circles: [...circles.values()], curves: curves.slice(0, SHARED.NAMED_LINKS)}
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
    if (this.crowded && this.picture.focus < 0) this.centreOn([point.x, point.y], (this.box[1] - this.box[0]) / 3)
    return {node: this.picture.scene.node[this.nodeAt(point)] ?? null}
  }

  describe(point) {
    const {picture} = this
    const i = this.nodeAt(point)
    if (i < 0) return null
    const [label, predicted] = [picture.scene.label[i], picture.frame.predicted[i]]
    return [
      `Node ${picture.scene.name[i]}`,
      picture.scene.id && `id: ${picture.scene.id[i]}`,
      picture.scene.types?.length > 1 && `type: ${picture.scene.types[picture.scene.type[i]]}`,
      label >= 0 && `true: ${picture.className(label)}`,
      predicted >= 0 && `predicted: ${picture.className(predicted)}`,
      picture.scene.unreliable[i] && "unreliable features",
    ]
  }
}
