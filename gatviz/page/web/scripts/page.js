// Puts the page together. A `backend` (a server, or an offline file) answers its requests:
//   backend.send(action, argument)   asks for something; the answer comes to page.receive()
//   backend.unconfirmed()            the settings that it has been sent but has not yet answered

import {GraphPlot} from "./graph.js"
import {MatrixPlot} from "./matrix.js"
import {Picture} from "./picture.js"
import {Controls} from "./controls.js"
import {element, saveFile, setChildren, setText} from "./dom.js"
import {FocusCard} from "./focus.js"
import {Menu} from "./menu.js"
import {WhyPanel} from "./paths.js"
import {SHARED} from "./shared.js"
import {Thumbnails} from "./thumbnails.js"

const TONES = ["paper", "ink", "muted", "faint", "halo", "strong", "accent"]
const BRIEF_NOTICE = 4000
const DWELL = 250 // ms on a term before the panel scrolls, so that passing over one does not
const REVEAL_MARGIN = 56
const SLIDERS = ["heads", "temperature", "noise", "mixing"]
const ARROWS = {ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1}
// Buttons that mean the same at each press, so that the second click of a quick pair counts.
const REPEATABLE = '[data-action="zoom"], [data-action="turnPage"], [data-action="mistake"], [data-action="newGraph"], [data-key="step"]'

export class Page {
  constructor(host, {html, css, figures, shared}, backend) {
    Object.assign(SHARED, shared)
    host.innerHTML = `<style>${css}</style>${html}`
    this.root = host.querySelector(".gatviz")
    Object.assign(this, {backend, figures, parts: {}, slots: {}, shown: {}, boxes: {}, choices: {}})
    this.status = "Loading…"
    this.controls = new Controls(this.root, (changes) => this.set(changes))
    this.thumbnails = new Thumbnails(this.find(".thumbnails"))
    this.card = new FocusCard(this.find(".focus"))
    this.menu = new Menu(this.root)
    this.why = new WhyPanel(this.root)
    this.actions = {
      newGraph: () => this.set({seed: 1 + Math.floor(Math.random() * 999999)}),
      toggle: (panels) => this.set({panel: panels.includes(this.settings?.panel) ? "" : panels[0]}),
      lesson: (place) => {
        for (const plot of Object.values(this.plots ?? {})) plot.reset() // a step is about the whole picture
        this.isTurning = true
        this.ask("lesson", place)
      },
      finishLesson: () => {
        this.isTurning = true
        this.ask("finishLesson", null)
      },
      zoom: ([name, factor]) => (factor ? this.plots[name].zoomBy(factor) : this.plots[name].reset()),
      turnPage: (by) => this.card.turnPage(by),
      dismiss: () => this.notify(""),
    }
    this.listen()
    this.ready = this.createPlots()
  }

  find(selector) { return this.root.querySelector(selector) }

  async createPlots() {
    const create = (Kind, name) => Kind.create(this.figures[name], this.find(`.${name} .plot`), {
      pick: (what) => this.pick(what),
      hover: () => this.drawTooltip(),
      resized: () => this.draw(),
      moved: (box) => {
        const changed = `${box}` !== `${this.boxes[name] ?? null}`
        this.boxes[name] = box
        if (changed && !this.parts.scene.whole) this.ask("look", {[name]: box})
        this.draw()
      },
    })
    const [graph, matrix] = await Promise.all([create(GraphPlot, "graph"), create(MatrixPlot, "matrix")])
    this.plots = {graph, matrix}
    this.draw()
  }

  listen() {
    const {root} = this
    // The first click of a double click may change what is under the pointer.
    root.addEventListener("click", (event) => {
      const repeatable = event.target.closest(REPEATABLE)
      if (event.detail === 2 && !(repeatable && repeatable === this.repeatable)) event.stopPropagation()
      this.repeatable = repeatable
    }, true)
    root.addEventListener("click", ({target}) => {
      const button = target.closest("[data-set], [data-action]")
      const {set, action, argument = "null"} = button?.dataset ?? {}
      if (button) this.menu.pressed(button)
      if (set) this.set(JSON.parse(set))
      else if (action in this.actions) this.actions[action](JSON.parse(argument))
      else if (action) this.ask(action, JSON.parse(argument))
      else if (target.closest(".term")) this.find(".worked td.lit")?.scrollIntoView({block: "nearest"})
    })
    // A finger cannot hover, so a tap's tooltip stays until a touch elsewhere. Sliders keep it.
    root.addEventListener("pointerdown", ({target}) => {
      if (target.closest(".slider")) return
      for (const menu of root.querySelectorAll(".options[open]")) menu.open = menu.contains(target)
      for (const plot of Object.values(this.plots ?? {})) plot.point(null)
    }, true)
    root.addEventListener("keydown", (event) => {
      const menu = event.target.closest(".options[open]")
      if (event.key === "Escape" && menu) {
        menu.open = false
        menu.firstElementChild.focus()
      } else if (event.key === "Escape") {
        const clearsNode = !this.settings?.panel || (event.target.matches(".plot") && this.picture?.focus >= 0)
        this.set(clearsNode ? {focus: null} : {panel: ""})
      }
      if (event.key in ARROWS && event.target.matches(".plot") && this.picture) {
        event.preventDefault()
        const {scene: {n, rank}, focus} = this.picture
        const at = this.askedRow ?? rank[focus] ?? (ARROWS[event.key] > 0 ? -1 : 0)
        this.pick({row: (at + ARROWS[event.key] + n) % n})
      }
      if (event.key === "Enter" && event.target.matches(".find")) {
        this.ask("find", event.target.value)
      }
    })
    // A new drag of this slider may bring back the head that a notice says is missing.
    for (const type of ["pointerdown", "keydown"]) {
      root.addEventListener(type, ({target, repeat}) => {
        if (target.matches('[data-field="heads"]') && !repeat) this.notify("")
      })
    }
    for (const type of ["pointerover", "focusin"]) {
      root.addEventListener(type, ({target}) => this.pointAt(target))
    }
  }

  // Pointing at a term lights its numbers. Pointing at a neighbour lights its edge and its cell.
  pointAt(target) {
    const worked = this.find(".worked")
    const term = target.closest("[data-term]")?.dataset.term
    const named = target.closest("[data-node]")?.dataset.node
    const node = named ?? (term && (this.lastPointed ?? worked.dataset.first))
    if (named && worked?.contains(target)) this.lastPointed = named
    for (const part of worked?.querySelectorAll("[data-term], tr[data-node]") ?? []) {
      part.classList.toggle("lit", part.dataset.term ? part.dataset.term === term : part.dataset.node === node)
    }
    clearTimeout(this.dwell)
    if (target.closest(".term")) this.dwell = setTimeout(() => this.revealLit(), DWELL)
    const pointed = node ? Number(node) : undefined
    if (pointed !== this.choices.pointed) this.choose({pointed})
  }

  // Scrolls the panel, under its equations, to the lit numbers. A host page must not scroll.
  revealLit() {
    const [panel, lit] = [this.find("aside"), [...this.root.querySelectorAll(".worked td.lit")]]
    if (!lit.length) return
    const room = {top: this.find(".equations").getBoundingClientRect().bottom, bottom: panel.getBoundingClientRect().bottom}
    const above = lit[0].getBoundingClientRect().top - room.top - REVEAL_MARGIN
    const below = lit.at(-1).getBoundingClientRect().bottom - room.bottom + REVEAL_MARGIN
    panel.scrollBy({top: Math.min(above, Math.max(below, 0))})
  }

  // A phone may have scrolled past the start of the step, or of the page that follows the last one.
  revealStep(lesson) {
    this.isTurning = false
    const start = lesson ?? this.find("header")
    if (start?.getBoundingClientRect().top < 0) start.scrollIntoView({block: "start"})
  }

  pick({node, row}) {
    const {scene} = this.parts
    const focus = row === undefined ? node : scene.node[scene.rank.indexOf(row)]
    this.askedRow = row // until the answer: a scene that comes before it may lack this node
    this.choices.row = focus === undefined ? row : undefined
    if (focus !== undefined) return this.set({focus})
    this.ask("focusRow", row) // only the server knows which node that is
    this.settings.focus = null
    this.draw()
  }

  ask(action, argument) {
    this.root.dataset.busy = true
    // A drag may be under way as an error arrives, and would wipe it before it is read.
    const isDrag = action === "look" || (action === "set" && SLIDERS.some((name) => name in argument))
    if (!isDrag && !this.find(".notice").hidden) this.notify("")
    this.backend.send(action, argument)
  }

  set(changes) {
    if (!this.settings) return
    this.ask("set", changes)
    Object.assign(this.settings, changes)
    this.draw() // the focus and the head need nothing new from Python
  }

  choose(choices) {
    Object.assign(this.choices, choices)
    this.draw()
  }

  receive({slots = {}, notice, status, download, ...parts}) {
    Object.assign(this.parts, parts)
    Object.assign(this.slots, slots)
    if (notice !== undefined) this.notify(notice)
    this.status = status ?? this.status
    if (download) saveFile(download.name, new Blob([download.content]))
    if (this.parts.controls) {
      this.settings = {...this.parts.controls.settings, ...this.backend.unconfirmed()}
      if (!this.backend.waiting) this.askedRow = this.choices.row = undefined
    }
    this.draw()
  }

  notify(text, {briefly = false} = {}) {
    clearTimeout(this.noticeTimer)
    if (briefly) this.noticeTimer = setTimeout(() => this.notify(""), BRIEF_NOTICE)
    setText(this.find(".notice span"), text)
    this.find(".notice").hidden = !text
  }

  look() {
    const {theme} = this.root.dataset
    if (this.tones?.theme !== theme) {
      const style = getComputedStyle(this.root)
      const palettes = this.figures.palettes[theme]
      const bytes = (palette) => palette.flatMap((hex) => [1, 3, 5].map((k) => parseInt(hex.slice(k, k + 2), 16)).concat(255))
      const pixels = (name) => new Uint32Array(Uint8Array.from(bytes(palettes[name])).buffer)
      this.tones = {
        theme, palettes, pixels: {alpha: pixels("alpha"), relative: pixels("relative")},
        ...Object.fromEntries(TONES.map((tone) => [tone, style.getPropertyValue(`--${tone}`).trim()])),
      }
    }
    return {...this.tones, column: this.settings.heard, near: this.settings.near, ...this.choices}
  }

  // The plots are drawn at once, and all else when the browser next shows a frame.
  draw() {
    if (this.plots && this.parts.frame) {
      this.picture = new Picture(this.parts, this.settings)
      for (const plot of Object.values(this.plots)) {
        plot.draw(this.picture, this.look())
        plot.followFocus()
      }
    }
    this.due ??= requestAnimationFrame(() => {
      this.due = null
      this.drawText()
    })
  }

  drawText() {
    const {root, parts, settings, plots, picture} = this
    setText(this.find(".status"), this.status)
    for (const [name, html] of Object.entries(this.slots)) {
      if (html === this.shown[name]) continue
      const parsed = element("template")
      parsed.innerHTML = this.shown[name] = html // Python escaped it
      setChildren(this.find(`[data-slot="${name}"]`), parsed.content.childNodes)
      if (name === "arithmetic") this.lastPointed = undefined
    }
    if (!settings) return
    this.menu.draw(settings.panel)
    this.controls.draw(settings, parts.controls)
    const lesson = this.find(".lesson")
    lesson?.classList.toggle("strayed", Object.entries(JSON.parse(lesson.dataset.about))
      .some(([name, value]) => `${value}` !== `${settings[name]}`))
    if (this.isTurning && !this.backend.waiting) this.revealStep(lesson)
    const paths = this.why.paths(settings)
    if (paths !== this.choices.paths) this.choose({paths})
    if (!picture) return

    const look = this.look()
    for (const [name, plot] of Object.entries(plots)) {
      setText(this.find(`.${name} .note`), plot.note)
      this.find(`.${name} .whole`).disabled = !plot.isZoomed
    }
    this.thumbnails.draw(picture, look, plots.matrix.box)
    this.card.draw(picture, look)
    this.drawTooltip()
    root.classList.toggle("focused", picture.focus >= 0)
    for (const button of root.querySelectorAll(".switch [data-set]")) {
      const [[name, value]] = Object.entries(JSON.parse(button.dataset.set))
      button.ariaPressed = settings[name] === value
    }
    root.dataset.scale = picture.relative ? "relative" : "alpha"
    root.classList.toggle("crowded", plots.graph.crowded && !plots.graph.near)
    root.classList.toggle("stale", Boolean(parts.frame.stale))
    root.classList.toggle("no-layers", !parts.controls.has.includes("layers"))
    root.querySelectorAll(".scale .tick").forEach((tick, k) => setText(tick, `${Number((k * picture.top / 2).toPrecision(3))}`))
    for (const ramp of root.querySelectorAll("[data-ramp]")) ramp.style.background = `linear-gradient(to right, ${look.palettes[ramp.dataset.ramp]})`
    const named = picture.edges.name ? ` (${picture.edges.name})` : ""
    const layer = parts.frame.heads.length > 1 || named ? `layer ${picture.layer + 1}${named}, ` : ""
    setText(this.find(".shown-head"), layer + (picture.head === SHARED.MEAN ? "mean of the heads" : `head ${picture.head + 1}`))
    root.dataset.busy = Boolean(this.backend.waiting || this.status || parts.unfinished)
  }

  drawTooltip() {
    const tooltip = this.find(".tooltip")
    const plot = Object.values(this.plots ?? {}).find(({pointer}) => pointer)
    const lines = plot?.picture && plot.describe(plot.locate(plot.pointer))
    tooltip.hidden = !lines
    plot?.host.classList.toggle("pickable", Boolean(lines))
    if (!lines) return
    tooltip.replaceChildren(...lines.filter(Boolean).map((line) => element("div", {}, line)))
    const [page, corner] = [this.root, plot.host].map((part) => part.getBoundingClientRect())
    const [x, y] = [corner.x - page.x + plot.pointer.x, corner.y - page.y + plot.pointer.y]
    const above = plot.pointer.touch || y + 16 + tooltip.offsetHeight > page.height
    const left = Math.min(x + 14, page.width - tooltip.offsetWidth - 4)
    tooltip.style.translate = `${left}px ${above ? y - 16 - tooltip.offsetHeight : y + 16}px`
  }
}
