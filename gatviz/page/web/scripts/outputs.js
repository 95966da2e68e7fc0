// The part of the focus card that sets a node's prediction beside the truth, for each kind of task.

import {element, setChildren, setText} from "./dom.js"

const LISTED = 3

const percent = (share) => `${(100 * share).toFixed(1)}%`
const number = (value, digits) => value.toFixed(digits).replace("-", "−")
const some = (texts) => texts.slice(0, LISTED).join(", ") + (texts.length > LISTED ? ` and ${texts.length - LISTED} more` : "")

function ofClasses(picture, i, outputs) {
  const [label, predicted] = [picture.scene.label[i], picture.frame.predicted[i]]
  const likeliest = outputs && [...outputs.now.keys()].sort((a, b) => outputs.now[b] - outputs.now[a])
  return {
    truth: label < 0 ? "no label" : picture.className(label), truthColour: label >= 0 && picture.colour(label),
    guess: predicted < 0 ? "none" : picture.className(predicted), guessColour: predicted >= 0 && picture.colour(predicted),
    verdict: label < 0 || predicted < 0 ? "" : picture.isWrong(i) ? "✕ wrong" : "✓ right",
    rows: likeliest?.slice(0, LISTED).map((k) => ({
      name: picture.className(k), colour: picture.colour(k), now: percent(outputs.now[k]), before: outputs.before && percent(outputs.before[k]),
    })),
  }
}

function ofValues(picture, i, {now, before, truth, digits}) {
  const said = (values) => some(values.map((value) => (Number.isNaN(value) ? "not known" : number(value, digits))))
  return {
    truth: said(truth), guess: said(now),
    verdict: now.length > 1 || Number.isNaN(truth[0]) ? "" : `off by ${number(Math.abs(now[0] - truth[0]), digits)}`,
    rows: before && [{name: "Value", now: said(now), before: said(before)}],
  }
}

function ofLabels(picture, i, {now, before, truth}) {
  const name = (k) => picture.scene.classes[k] ?? `Label ${k}`
  const said = (values) => some([...values.keys()].filter((k) => values[k] > 0.5).map(name)) || "none"
  const known = truth.some((value) => !Number.isNaN(value))
  return {
    truth: known ? said(truth) : "not known", guess: said(now), verdict: !known ? "" : picture.isWrong(i) ? "✕ wrong" : "✓ right",
    rows: [...now.keys()].sort((a, b) => now[b] - now[a]).slice(0, LISTED)
      .map((k) => ({name: name(k), now: percent(now[k]), before: before && percent(before[k])})),
  }
}

export function drawOutputs(parts, picture) {
  const outputs = picture.outputs(picture.focus)
  const read = {values: ofValues, labels: ofLabels}[outputs?.task] ?? ofClasses
  const {truth, truthColour, guess, guessColour, verdict, rows} = read(picture, picture.focus, outputs)
  for (const [part, text, colour] of [[parts.true, truth, truthColour], [parts.predicted, guess, guessColour]]) {
    part.classList.toggle("chip", Boolean(colour))
    part.style.setProperty("--class", colour || "transparent")
    setText(part, text)
  }
  setText(parts.verdict, verdict)
  // A model that predicts whole graphs has nothing to say about one node.
  parts.classes.hidden = !outputs && !truthColour && !guessColour
  setChildren(parts.chances, (rows ?? []).map(({name, colour, now, before}) => element("li", {title: name},
    element("span", {class: colour ? "chip" : "", style: `--class: ${colour}`}, name),
    before && before !== now && element("span", {class: "before", title: "Before the edits"}, `${before} →`),
    element("b", {}, now))))
}
