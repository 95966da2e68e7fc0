import js from "@eslint/js"
import globals from "globals"

// These are older than the check, and are left as they are. Take one off the list when you rewrite it.
const OLDER = [
  "clearance", "controls", "dom", "focus", "graph", "live", "matrix", "neighbourhood", "offline",
  "packing", "page", "picture", "plot", "sharing", "thumbnails",
]

export default [
  {ignores: OLDER.map((name) => `gatviz/page/web/scripts/${name}.js`)},
  js.configs.recommended,
  {languageOptions: {globals: {...globals.browser, Bokeh: "readonly"}}},
]
