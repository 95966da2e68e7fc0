// What the graph shows besides nodes and edges: a crowded graph's density, and a molecule's formula.

import {element} from "./dom.js"

// An image under the plot. The browser smooths it as it enlarges it, which Bokeh's glyph does not.
export class DensityImage {
  constructor(host) {
    this.canvas = element("canvas", {class: "density", hidden: true})
    host.prepend(this.canvas)
  }

  draw(density, [left, right, low, high]) {
    const {canvas} = this
    canvas.hidden = !density
    if (!density) return
    const {side, pixels, box} = density
    if (density !== this.density) {
      canvas.width = canvas.height = side
      canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), side), 0, 0)
      this.density = density
    }
    const [across, down] = [100 / (right - left), 100 / (high - low)]
    Object.assign(canvas.style, {
      left: `${(box[0] - left) * across}%`, width: `${(box[1] - box[0]) * across}%`,
      top: `${(high - box[3]) * down}%`, height: `${(box[3] - box[2]) * down}%`,
    })
  }
}

// Rows for the "bonds" and "atoms" glyphs. `radius` is an atom's, in pixels.
export function formulaRows({molecule, x, y}, look, radius) {
  const style = {line_color: look.ink, line_alpha: 1, line_width: Math.max(radius / 10, 1.2)}
  const bond = (line_dash) => ([x0, x1, y0, y1]) => ({...style, x0, x1, y0, y1, line_dash})
  return {
    bonds: [...molecule.solid.map(bond([])), ...molecule.dashed.map(bond([3, 4]))],
    atoms: molecule.atoms.map((i, k) => ({
      x: x[i], y: y[i], text: molecule.symbols[k], text_color: molecule.colours[look.theme][k],
      background_fill_color: look.paper, text_font_size: `${Math.round(1.05 * radius / molecule.symbols[k].length ** 0.3)}px`,
    })),
  }
}
