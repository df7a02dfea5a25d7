// The look of the PDF. thesis.lua supplies the numbers and calls the functions below.

#let numbered(kind, label, caption, body) = figure(
  body,
  kind: kind,
  supplement: none,
  numbering: (..) => label,
  caption: figure.caption(caption, position: if kind == "tbl" { top } else { bottom }),
)

#let numbered-equation(number, body) = block(width: 100%, above: 1.1em, below: 1.1em, grid(
  columns: (1fr, auto),
  align: (center + horizon, right + horizon),
  body, number,
))

#let continued(body) = par(first-line-indent: 0pt, body)

#let table-note(body) = block(above: 0.7em, {
  set par(justify: false, leading: 0.5em)
  text(size: 9pt, body)
})

#let title-page(title: [], kind: [], author: [], notice: [], year: []) = {
  set document(title: title)
  page(numbering: none, {
    set align(center)
    set par(justify: false, first-line-indent: 0pt)
    set text(hyphenate: false)
    v(1fr)
    block(text(size: 17pt, weight: "bold", title))
    v(2em)
    block(text(size: 13pt, upper(kind)))
    v(1fr)
    block(text(size: 13pt, author))
    v(1fr)
    block(width: 85%, text(size: 10.5pt, notice))
    v(1fr)
    block(text(size: 13pt, year))
  })
}

#let list-of(kind, title) = {
  heading(level: 1, numbering: none, title)
  set par(justify: false, first-line-indent: 0pt, leading: 0.6em)
  outline(title: none, depth: 2, target: if kind == "sec" { heading } else { figure.where(kind: kind) })
}

// A very long name may break anywhere, rather than run into the next column.
#let break-names(body) = {
  show regex("[\\w.]{18,}"): name => name.text.clusters().join(sym.zws)
  body
}

// Only a long table may break across pages. Any other sticks to its note.
#let fitted(crowded: false, small: false, long: false, body) = {
  show table: set text(size: 9pt) if small
  block(breakable: long, sticky: not long, if crowded { break-names(body) } else { body })
}

#let article(lang: "en", doc, ..ignored) = {
  set text(lang: lang, size: 11.5pt, font: "Libertinus Serif")
  set par(justify: true, leading: 0.78em, spacing: 0.95em, first-line-indent: (amount: 2em, all: true))
  set page(paper: "a4", margin: (left: 3cm, right: 2.5cm, y: 2.7cm), numbering: "i")
  set list(indent: 0.5em)
  set enum(indent: 0.5em)

  show heading: set text(size: 12pt, hyphenate: false)
  show heading: set par(justify: false, first-line-indent: 0pt)
  show heading: set block(above: 1.7em, below: 1.1em)
  show heading.where(level: 1): it => {
    pagebreak(weak: true)
    set align(center)
    set text(size: 14pt)
    block(below: 1.8em, upper({
      if it.numbering != none { (it.numbering)(); linebreak() }
      it.body
    }))
  }
  show outline.entry: it => {
    let chapter = it.element.func() == heading and it.level == 1
    set text(weight: "bold") if chapter
    set block(above: if chapter { 1em } else { 0.65em })
    link(it.element.location(), grid(
      columns: (if it.element.func() == figure { 6.3em } else { auto }, 1fr, 2em),
      align: (left, left, right + bottom),
      if it.prefix() != none [#if it.level > 1 { h(1.5em) }#it.prefix()#h(0.6em)],
      [#it.body() #box(width: 1fr, it.fill)],
      it.page(),
    ))
  }

  show figure: set block(above: 1.4em, below: 1.4em)
  show figure: set par(first-line-indent: 0pt)
  show figure.where(kind: "tbl"): set block(breakable: true)
  show figure.caption: it => block(sticky: it.position == top, {
    set text(size: 10.5pt, hyphenate: false)
    set par(justify: false, leading: 0.55em)
    [#strong((it.numbering)())#h(0.6em)#it.body]
  })
  set table(inset: (x: 0.5em, y: 0.38em), stroke: none)
  set table.hline(stroke: 0.5pt)
  show table: set text(size: 10pt, hyphenate: false, number-width: "tabular")
  show table: set par(justify: false, leading: 0.45em, first-line-indent: 0pt)
  show table: block.with(stroke: (y: 0.8pt))
  show table.cell.where(y: 0): set text(weight: "bold")
  show <refs>: set par(justify: false, first-line-indent: 0pt, hanging-indent: 2em, leading: 0.6em)
  doc
}
