// Shows the open panel, marks it in the menu and the tabs, and takes the keyboard in and out of it.

export class Menu {
  constructor(root) {
    this.root = root
    this.aside = root.querySelector("aside")
  }

  // Only a press moves the keyboard into a panel. One that a link or a lesson opens leaves it alone.
  pressed(button) {
    const opens = button.dataset.action === "toggle" || "panel" in JSON.parse(button.dataset.set ?? "{}")
    this.entering = opens && !this.aside.contains(button)
    if (this.entering) this.opener = button
    if (button.dataset.action === "lesson") this.opener = null
  }

  draw(panel) {
    const {root, aside} = this
    const active = root.getRootNode().activeElement
    const entry = root.querySelector('nav [aria-expanded="true"]')
    root.dataset.panel = panel
    for (const part of aside.querySelectorAll("[data-panel]")) part.hidden = part.dataset.panel !== panel
    for (const tabs of aside.querySelectorAll(".tabs")) {
      for (const tab of tabs.children) tab.ariaPressed = JSON.parse(tab.dataset.set).panel === panel
      tabs.classList.toggle("open", Boolean(tabs.querySelector('[aria-pressed="true"]')))
    }
    for (const button of root.querySelectorAll('[data-action="toggle"]')) {
      button.ariaExpanded = JSON.parse(button.dataset.argument).includes(panel)
    }
    const changed = panel !== this.panel
    if (changed) aside.scrollTo({top: 0, behavior: "instant"})
    if (panel && this.entering) aside.focus()
    else if (changed && aside.contains(active) && !active.offsetParent) {
      const next = root.querySelector('.lesson [data-key="next"]')
      const places = [this.opener, next, entry, ...root.querySelectorAll(".plot")]
      places.find((part) => part?.offsetParent)?.focus()
    }
    if (!panel) this.opener = null
    Object.assign(this, {panel, entering: false})
  }
}
