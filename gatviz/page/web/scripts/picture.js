// Looks values up in the columns that Python sent. Nodes are numbered by their place in those.

export const MEAN = -1

export class Picture {
  constructor({scene, frame, pooled}, settings) {
    Object.assign(this, {scene, frame, pooled})
    this.layer = Math.min(settings.layer, frame.heads.length - 1)
    const heads = frame.heads[this.layer]
    this.head = heads === 1 ? 0 : Math.min(settings.head, heads - 1)
    this.edges = scene.layers[this.layer]
    this.unit = 10 ** -scene.decimals
    this.alpha = this.ofHead(frame.alpha[this.layer], this.layer, this.head)
    this.focus = settings.focus === null ? -1 : scene.node.indexOf(settings.focus)
    // A large graph's neighbourhoods are sent on request, a moment after the click.
    this.detailed = this.focus >= 0 && 
      (scene.whole || (scene.detail === settings.focus && scene.detailLayer === this.layer))
  }

  // One head's share of a column that holds every head, and then their mean.
  ofHead(values, layer, head) {
    const heads = this.frame.heads[layer]
    const size = values.length / (heads + (heads > 1))
    const start = size * (head === MEAN ? heads : head)
    return values.subarray(start, start + size)
  }

  // The matrix's occupied squares: single cells, or blocks that Python pooled.
  squares(layer = this.layer, head = this.head) {
    const {rank, layers} = this.scene
    const edges = layers[layer]
    const squares = this.pooled?.[layer] ?? (edges.squares ??= {
      span: 1, row: edges.target.map((i) => rank[i]), column: edges.source.map((j) => rank[j]),
    })
    return {...squares, alpha: this.ofHead(squares.alpha ?? this.frame.alpha[layer], layer, head)}
  }

  // Whom i attends to, strongest first.
  row(i) { return this.line(i, false) }

  // Who attends to j, strongest first.
  column(j) { return this.line(j, true) }

  line(node, isColumn, layer = this.layer, head = this.head) {
    const {source, target} = this.scene.layers[layer]
    const [own, other] = isColumn ? [source, target] : [target, source]
    const alpha = this.ofHead(this.frame.alpha[layer], layer, head)
    const found = []
    for (let e = own.indexOf(node); e >= 0; e = own.indexOf(node, e + 1)) {
      found.push({node: other[e], alpha: alpha[e] * this.unit})
    }
    return found.sort((a, b) => b.alpha - a.alpha)
  }

  entropy(i) {
    const bits = this.ofHead(this.frame.entropy[this.layer], this.layer, this.head)
    return {bits: bits[this.scene.whole ? i : 0] / 100, most: this.edges.maxEntropy[i] / 100}
  }

  isWrong(i) {
    const [label, predicted] = [this.scene.label[i], this.frame.predicted[i]]
    return label >= 0 && predicted >= 0 && label !== predicted
  }

  // Long names tend to differ after a shared start, or at the end.
  shortName(i, length) {
    const {scene} = this
    if (scene.name[i].length <= length) return scene.name[i]
    const letters = [...scene.name[i].slice(scene.sharedStart ??= sharedStart(scene.name))]
    const end = Math.floor(length / 2)
    return (letters.length > length ? [...letters.slice(0, length - end - 1), "…", ...letters.slice(-end)] : letters).join("")
  }

  colour(label) { return this.scene.colours[label] ?? this.scene.unknown }
  className(label) { return this.scene.classes[label] ?? `Class ${label}` }
  format(alpha) { return alpha.toFixed(this.scene.decimals) }
}

// The length of the words that all names start with.
function sharedStart(names) {
  let start = names[0]
  for (const name of names) while (!name.startsWith(start)) start = start.slice(0, -1)
  return start.replace(/[\p{L}\p{N}\p{Cs}]*$/u, "").length
}
