// A plot as a file for a paper: vector marks, with its axis titles and legend.

import {element, saveFile} from "./dom.js"

const SVG = "http://www.w3.org/2000/svg"
const PNG_SCALE = 4
const PADDING = 10
const LINE = 12

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(SVG, tag)
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value)
  made.append(...children)
  return made
}

// Draw the same picture again with Bokeh's SVG backend, out of sight.
async function redrawAsVectors(plot) {
  const host = element("div", {style: `position: fixed; left: -200vw; width: ${plot.width}px; height: ${plot.width}px`})
  plot.host.after(host)
  const twin = await plot.constructor.create(plot.spec, host, {moved() {}}, "svg")
  twin.draw(plot.picture, {...plot.look, printing: true})
  twin.box = plot.box
  await twin.settling
  await new Promise(requestAnimationFrame)
  await twin.view.ready
  const svg = twin.view.export("svg").ctx.get_svg()
  twin.remove()
  host.remove()
  return {drawing: svg, note: twin.note}
}

// Icons and words are copied to where they stand on the page.
function copyLabel(node, dx, dy) {
  const range = document.createRange()
  range.selectNode(node)
  const box = range.getBoundingClientRect()
  Object.assign(box, {x: box.x + dx, y: box.y + dy})
  const {fontSize, color, writingMode} = getComputedStyle(node.parentElement)
  if (node.nodeType === Node.ELEMENT_NODE) {
    const icon = node.cloneNode(true)
    for (const side of ["x", "y", "width", "height"]) icon.setAttribute(side, box[side])
    icon.setAttribute("color", color)
    return {box, copy: icon}
  }
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2]
  return {box, copy: shape("text", {
    transform: `translate(${x} ${y}) rotate(${writingMode === "horizontal-tb" ? 0 : -90})`,
    "text-anchor": "middle", dy: "0.35em", "font-size": fontSize, fill: color,
  }, node.textContent.trim())}
}

function labelsIn(parent, dx = 0, dy = 0) {
  return [...parent.querySelectorAll("[data-print]")]
    .flatMap((label) => [...label.childNodes])
    .filter((node) => node.nodeName === "svg" || node.textContent.trim())
    .map((node) => copyLabel(node, dx, dy)).filter(({box}) => box.width)
}

export async function savePlot(plot, name, format, caption) {
  const {drawing, note} = await redrawAsVectors(plot)
  const frame = plot.host.getBoundingClientRect()
  const figure = plot.host.closest("figure")
  const labels = labelsIn(figure)
  const classes = figure.parentElement.querySelector(".legend > div")
  if (!figure.contains(classes)) { // the matrix borrows the graph's key to the class colours
    const key = classes.getBoundingClientRect()
    labels.push(...labelsIn(classes, frame.x + (frame.width - key.width) / 2 - key.x, frame.bottom + PADDING - key.y))
  }
  const boxes = [frame, ...labels.map(({box}) => box)]
  const [x, y] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])) - PADDING)
  const width = Math.max(...boxes.map((box) => box.right)) + PADDING - x
  const lines = [...caption, note].filter(Boolean)
  const bottom = Math.max(...boxes.map((box) => box.bottom)) + PADDING
  const height = bottom + LINE * lines.length + PADDING - y
  const svg = shape("svg", {
    width, height, viewBox: `${x} ${y} ${width} ${height}`, "font-family": "Helvetica, Arial, sans-serif",
  },
  shape("rect", {x, y, width, height, fill: plot.look.paper}),
  shape("g", {transform: `translate(${frame.x} ${frame.y})`}, drawing),
  ...labels.map(({copy}) => copy),
  ...lines.map((line, k) => shape("text", {
    x: x + width / 2, y: bottom + LINE * (k + 0.7), "text-anchor": "middle", "font-size": 9, fill: plot.look.muted,
  }, line)))
  const text = new XMLSerializer().serializeToString(svg)
  if (format === "svg") return saveFile(`${name}.svg`, new Blob([text], {type: "image/svg+xml"}))

  const image = element("img", {src: `data:image/svg+xml,${encodeURIComponent(text)}`})
  await image.decode()
  const canvas = element("canvas", {width: Math.round(width * PNG_SCALE), height: Math.round(height * PNG_SCALE)})
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
  canvas.toBlob((blob) => saveFile(`${name}.png`, blob))
}
