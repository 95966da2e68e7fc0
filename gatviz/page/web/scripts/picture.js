// Looks values up in the columns that Python sent. Nodes are numbered by their place in those.

import {SHARED} from "./shared.js"

export class Picture {
  constructor({scene, frame, outputs, density, blocks, pooled, thumbnails, controls}, settings) {
    Object.assign(this, {scene, frame, sentOutputs: outputs, density, pooled, blocks, thumbnails})
    // With thumbnails of their own, the other heads were not sent. They follow a moment after a click.
    const sent = thumbnails ? controls.settings : settings
    this.layer = Math.min(sent.layer, frame.heads.length - 1)
    const heads = frame.heads[this.layer]
    this.head = heads === 1 ? 0 : Math.min(sent.head, heads - 1)
    this.edges = scene.layers[this.layer]
    this.unit = 10 ** -scene.decimals
    this.alpha = this.ofHead("alpha")
    this.scale = sent.scale
    this.relative = sent.scale === "relative"
    this.top = sent.scale === "fit" ? this.ofHead("top")[0] / 10 ** SHARED.TOP_DECIMALS : 1
    this.focus = settings.focus === null ? -1 : scene.node.indexOf(settings.focus)
    // A large graph's neighbourhoods are sent on request, a moment after the click.
    this.detailed = this.focus >= 0 && 
      (scene.whole || (scene.detail === settings.focus && scene.detailLayer === this.layer))
  }

  // One head's share of a column that holds several. It is empty if that head was not sent.
  ofHead(name, layer = this.layer, head = this.head, values = this.frame.layers[layer][name]) {
    const {heads} = this.frame.layers[layer]
    const [place, size] = [heads.indexOf(head), values.length / heads.length]
    return place < 0 ? [] : values.subarray(size * place, size * (place + 1))
  }

  // How many cells share a softmax with cell e.
  rowSize(e, edges = this.edges) { return edges.rowSize?.[e] ?? edges.degree[edges.target[e]] }

  // Where a value lies on the colour scale, from 0 to 1.
  shade(value) {
    const [low, high] = SHARED.RELATIVE_RANGE
    const share = this.relative ? Math.log(value / low) / Math.log(high / low) : value / this.top
    return Math.min(Math.max(share, 0), 1)
  }

  // The matrix's occupied squares: single cells, or blocks that Python pooled.
  squares(layer = this.layer, head = this.head) {
    if (this.pooled) return {...this.blocks, ...this.pooled}
    const {rank, layers} = this.scene
    const edges = layers[layer]
    edges.squares ??= {span: 1, row: edges.target.map((i) => rank[i]), column: edges.source.map((j) => rank[j])}
    const alpha = this.ofHead("alpha", layer, head)
    const values = this.relative ? Int32Array.from(alpha).map((value, e) => value * this.rowSize(e, edges)) : alpha
    return {...edges.squares, values, unit: this.unit, relative: this.relative}
  }

  // Whom i attends to, strongest first.
  row(i) { return this.line(i, false) }

  // Who attends to j, strongest first.
  column(j) { return this.line(j, true) }

  line(node, isColumn, layer = this.layer, head = this.head) {
    const edges = this.scene.layers[layer]
    const [own, other] = isColumn ? [edges.source, edges.target] : [edges.target, edges.source]
    const weights = this.ofHead("alpha", layer, head)
    const found = []
    for (let e = own.indexOf(node); e >= 0 && weights.length; e = own.indexOf(node, e + 1)) {
      const alpha = weights[e] * this.unit
      const ratio = alpha * this.rowSize(e, edges)
      found.push({
        node: other[e], alpha, ratio, shade: this.shade(this.relative ? ratio : alpha),
        beyond: edges.beyond?.[e], relation: this.scene.relations?.[edges.relation?.[e]],
      })
    }
    return found.sort((a, b) => b.alpha - a.alpha)
  }

  entropy(i) {
    const [bits, unit] = [this.ofHead("entropy"), 10 ** SHARED.BITS_DECIMALS]
    return {bits: bits[this.scene.whole ? i : 0] / unit, most: this.edges.maxEntropy[i] / unit}
  }

  isWrong(i) { return Boolean(this.frame.wrong[i]) }

  // Each node's step on the palette, where a quantity colours the nodes.
  tints() {
    const {byHead, discs} = this.frame.tints
    return byHead ? this.ofHead(null, this.layer, this.head, discs[this.layer]) : discs[0]
  }

  // The model's outputs for node i, as it is "now", "before" the edits, and in "truth". Null if not sent.
  outputs(i) {
    const outputs = this.sentOutputs
    if (!outputs || (outputs.node !== null && outputs.node !== this.scene.node[i])) return null
    const start = outputs.node === null ? this.scene.node[i] * outputs.width : 0
    const read = (values) => values && [...values.subarray(start, start + outputs.width)]
      .map((value) => (value === SHARED.NOTHING ? NaN : value * 10 ** outputs.power[0]))
    const [now, before, truth] = [outputs.now, outputs.before, outputs.truth].map(read)
    return Number.isNaN(now[0]) ? null : {task: outputs.task, digits: Math.max(-outputs.power[0], 0), now, before, truth}
  }

  // Long names tend to differ after a shared start, or at the end.
  shortName(i, length) {
    const {scene} = this
    if (scene.name[i].length <= length) return scene.name[i]
    const letters = [...scene.name[i].slice(scene.sharedStart ??= sharedStart(scene.name))]
    const end = Math.floor(length / 2)
    return (letters.length > length ? [...letters.slice(0, length - end - 1), "…", ...letters.slice(-end)] : letters).join("")
  }

  colour(label) { return this.scene.colours[label] ?? SHARED.UNKNOWN }
  className(label) { return this.scene.classes[label] ?? `Class ${label}` }
  format(alpha) { return alpha.toFixed(this.scene.decimals) }
}

// The length of the words that all names start with.
function sharedStart(names) {
  let start = names[0]
  for (const name of names) while (!name.startsWith(start)) start = start.slice(0, -1)
  return start.replace(/[\p{L}\p{N}\p{Cs}]*$/u, "").length
}
