// Inputs marked data-field show a setting and change it.

import {element, setText} from "./dom.js"

const DECIMALS = {temperature: 2, noise: 2}
// The values of T that arrow keys visit.
const TEMPERATURES = [0.01, 0.1, 1, 10]
  .flatMap((power) => [1, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5, 6, 7, 8, 9].map((digits) => Number((power * digits).toFixed(2))))
  .filter((value) => value <= 20)
const HANDLE_PIXELS = 16
const SNAP_PIXELS = {mouse: 3, pen: 5, touch: 7} // a handle dragged this near its default lands on it

// A slider's position is its value, except that temperature runs on a log scale.
const toPosition = (field, value) => (field === "temperature" ? Math.log10(value) : value)
const toValue = (field, position) => (field === "temperature" ? Number((10 ** position).toFixed(2)) : position)

export class Controls {
  constructor(root, set) {
    this.inputs = [...root.querySelectorAll("[data-field]")]
    this.root = root
    for (const input of this.inputs) {
      const {field} = input.dataset
      input.addEventListener(input.type === "range" ? "input" : "change", () => {
        set({[field]: this.read(input)})
      })
      if (input.type !== "range") continue
      input.addEventListener("pointerdown", ({pointerType}) => { this.snap = SNAP_PIXELS[pointerType] })
      input.addEventListener("keydown", (event) => {
        this.snap = 0
        const by = {ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1}[event.key]
        const stops = this.stops?.[field] ?? (field === "temperature" && TEMPERATURES)
        if (!by || !stops || !this.settings) return
        event.preventDefault()
        const ahead = stops.filter((stop) => by * (stop - this.settings[field]) > 0)
        if (ahead.length) set({[field]: this.settings[field] = by > 0 ? Math.min(...ahead) : Math.max(...ahead)})
      })
    }
  }

  read(input) {
    const {field} = input.dataset
    if (input.type === "checkbox") return input.checked
    if (input.tagName === "SELECT") return "numbered" in input.dataset ? JSON.parse(input.value) : input.value
    if (field === "member") return Math.min(Math.max(Math.round(input.value), 1), input.max) - 1
    const position = Number(input.value)
    const distance = (stop) => Math.abs(toPosition(field, stop) - position)
    const [stops, home] = [this.stops?.[field], Number(input.dataset.default)]
    const pixels = (distance(home) / (input.max - input.min)) * (input.clientWidth - HANDLE_PIXELS)
    if (pixels < this.snap && (stops?.includes(home) ?? true)) return home
    return stops?.reduce((a, b) => (distance(b) < distance(a) ? b : a)) ?? toValue(field, position)
  }

  draw(settings, {cannot, options, members, stops, has}) {
    Object.assign(this, {settings, stops})
    for (const part of this.root.querySelectorAll("[data-needs]")) {
      part.hidden = !part.dataset.needs.split(" ").every((need) => has.includes(need))
    }
    for (const part of this.root.querySelectorAll("[data-why]")) {
      setText(part, cannot[part.dataset.why] ?? "")
    }
    for (const input of this.inputs) {
      const {field} = input.dataset
      const value = settings[field]
      input.disabled = field in cannot
      input.title = cannot[field] ?? input.ariaLabel ?? ""
      if (field in options && `${options[field]}` !== input.offered) {
        input.offered = `${options[field]}`
        input.replaceChildren(...options[field].map(([name, title]) => element("option", {value: `${name}`}, title)))
      }
      if (field === "member") input.max = members
      if (input.type === "number" && input.matches(":focus")) continue
      if (input.type === "checkbox") input.checked = value
      else if (input.type !== "range") input.value = field === "member" ? value + 1 : `${value}`
      else this.drawSlider(input, field, value)
    }
  }

  drawSlider(input, field, value) {
    if (!input.matches(":active") || this.read(input) !== value) input.value = toPosition(field, value)
    const rounded = value.toFixed(DECIMALS[field] ?? 0)
    const text = field === "mixing" ? `${Math.round(100 * value)}%`
      : Number(rounded) === value ? rounded : `${Number(value.toPrecision(4))}` // a link may be finer than the slider
    input.ariaValueText = text
    setText(input.parentElement.querySelector("output"), text)
  }
}
