// Text goes in as text: no user's string is ever parsed as markup here.

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) made.setAttribute(name, value === true ? "" : value)
  }
  made.append(...children.filter((child) => child))
  return made
}

// Edits the nodes that are there. A button that was replaced while pressed would lose its click.
function patch(parent, wanted) {
  const present = [...parent.childNodes]
  wanted.forEach((node, k) => {
    const old = present[k]
    if (!old) return parent.append(node)
    if (old.isEqualNode(node)) return
    if (old.nodeName !== node.nodeName || !old.attributes) return old.replaceWith(node)
    for (const name of old.getAttributeNames()) {
      if (!node.hasAttribute(name) && name !== "open") old.removeAttribute(name) // the reader opened it
    }
    for (const {name, value} of node.attributes) old.setAttribute(name, value)
    patch(old, [...node.childNodes])
  })
  for (const old of present.slice(wanted.length)) old.remove()
}

// Make `parent` hold the likes of `nodes`, and keep the keyboard on the button that it was on.
export function setChildren(parent, nodes) {
  const active = parent.getRootNode().activeElement
  const key = parent.contains(active) ? active.dataset.key : undefined
  patch(parent, [...nodes])
  if (key === undefined) return
  const buttons = [...parent.querySelectorAll("[data-key]:not(:disabled)")]
  const successor = buttons.find((button) => button.dataset.key === key) ?? buttons.at(-1)
  successor?.focus({preventScroll: true})
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text
}

export function saveFile(name, blob) {
  const href = URL.createObjectURL(blob)
  element("a", {href, download: name}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60000)
}
