// Links, embed code and the address bar.

import {element} from "./dom.js"
import {SHARED} from "./shared.js"

const APPEARANCE = ["embed", "theme", "show"]
const ADDRESS_DELAY = 250 // browsers refuse very frequent changes of address
const RETRY_DELAY = 2000

// The link to this view, or null if it has none. `appearance` defaults to this page's own.
function address(page, appearance) {
  const link = page.parts.controls?.link
  if (!link) return null
  const own = [...new URLSearchParams(location.search)].filter(([name]) => APPEARANCE.includes(name.toLowerCase()))
  const sliders = SHARED.SLIDERS.map((name) => [name, page.parts.controls.settings[name]])
  const query = new URLSearchParams([...new URLSearchParams(link), ...sliders, ...new URLSearchParams(appearance ?? own)])
  return `${location.origin}${location.pathname}?${query}`
}

// Whoever follows a copied link should see the view, not the panel that it was copied from.
function sharedAddress(page, appearance) {
  const url = new URL(address(page, appearance))
  url.searchParams.delete("panel")
  return url
}

// Replacing the address adds nothing to the browser's history.
export function followInAddressBar(page) {
  clearTimeout(page.addressTimer)
  page.addressTimer = setTimeout(() => {
    // Reloading an upload should say that it is gone, not show the view from before it.
    const url = address(page) ?? (page.linked && page.settings.graph === "upload" && "?graph=upload")
    if (url) history.replaceState(history.state, "", url)
    page.linked ||= Boolean(url)
  }, ADDRESS_DELAY)
}

export async function reloadWhenBack(page) {
  const url = address(page) ?? (page.linked ? "?graph=upload" : null)
  if (!url) return page.notify("The connection to the server was lost. Reload the page to go on.")
  const outlook = page.settings.graph === "upload" ? "Your upload went with it: drop the files again when the page reloads."
    : page.parts.controls.live ? "Your live run went with it. The trained network will come back as soon as the server does."
    : "This view will come back as soon as the server does."
  page.notify(`The connection to the server was lost. ${outlook}`)
  for (;;) {
    // A lecture hall should not all knock at once.
    await new Promise((resume) => setTimeout(resume, RETRY_DELAY * (0.5 + Math.random())))
    const reply = await fetch("static/js/bokeh.min.js", {method: "HEAD", cache: "no-store"}).catch(() => null)
    if (reply?.ok) {
      history.replaceState(history.state, "", url)
      return location.reload()
    }
  }
}

export function addSharing(page) {
  const copy = async (text, what) => {
    const box = page.find(".copied")
    Object.assign(box, {value: text, hidden: false})
    box.select()
    // The clipboard is closed to plain http and to most frames.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false)
    page.notify(copied ? `${what} copied.` : `${what} selected: press Ctrl+C or ⌘C to copy it.`, {briefly: true})
  }
  page.actions.copyLink = () => copy(sharedAddress(page).href, "Link")
  page.actions.copyEmbed = () => {
    const boxes = [...page.root.querySelectorAll(".embed-parts input")]
    const appearance = {embed: 1, theme: page.find(".embed-theme").value}
    if (boxes.some((box) => box.checked !== box.defaultChecked)) {
      appearance.show = boxes.filter((box) => box.checked).map((box) => box.value).join(",")
    }
    const src = sharedAddress(page, appearance)
    const [width, height] = src.searchParams.has("lesson") ? [1000, 680] : [700, 500]
    const frame = element("iframe", {
      src, width, height, title: "Graph attention explorer", loading: "lazy", style: "border: 0; max-width: 100%",
    })
    copy(frame.outerHTML, "Embed code")
  }
}
