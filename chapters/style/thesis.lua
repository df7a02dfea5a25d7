-- Numbers chapters, appendices, tables, figures and equations once, the same in every format
-- (Bab IV, Lampiran A, Tabel 4.7, Tabel A.1), and resolves the references to them.
-- Quarto's own numbering has chapters in neither Typst nor the appendices of a single document.

local format = require("format")

local NBSP = "\u{a0}"
local WORDS = {
  id = { chapter = "Bab", section = "Subbab", appendix = "Lampiran", tbl = "Tabel", fig = "Gambar", eq = "Persamaan" },
  en = { chapter = "Chapter", section = "Section", appendix = "Appendix", tbl = "Table", fig = "Figure", eq = "Equation" },
}

local words
local prefix = "" -- "4." in Bab IV, and nothing in a short document without chapters
local chapters, appendices = 0, 0
local counts = {}
local labels = {} -- by identifier: { word = "Tabel", number = "4.7" }
local lists = { sec = pandoc.List(), tbl = pandoc.List(), fig = pandoc.List() }

local function roman(n)
  local text = ""
  for _, digit in ipairs { { 10, "X" }, { 9, "IX" }, { 5, "V" }, { 4, "IV" }, { 1, "I" } } do
    while n >= digit[1] do text, n = text .. digit[2], n - digit[1] end
  end
  return text
end

local function count(kind)
  counts[kind] = (counts[kind] or 0) + 1
  return counts[kind]
end

local function heading_label(heading)
  if heading.level > 1 then
    local steps = {}
    count(heading.level)
    for level = 2, heading.level do steps[level - 1] = counts[level] or 0 end
    for level = heading.level + 1, 6 do counts[level] = nil end
    return { word = words.section, number = prefix .. table.concat(steps, ".") }
  end
  counts = {}
  if heading.classes:includes("lampiran") then
    appendices = appendices + 1
    local letter = string.char(string.byte("A") + appendices - 1)
    prefix = letter .. "."
    return { word = words.appendix, number = letter }
  end
  chapters = chapters + 1
  prefix = chapters .. "."
  return { word = words.chapter, number = roman(chapters) }
end

local function number_heading(heading)
  local entry = { id = heading.identifier, level = heading.level, title = heading.content }
  if not heading.classes:includes("unnumbered") then
    local label = heading_label(heading)
    labels[entry.id] = label
    entry.label = (heading.level == 1 and label.word .. NBSP or "") .. label.number
  end
  if heading.level <= 2 then lists.sec:insert(entry) end
  return format.heading(heading, entry.label)
end

local function number_float(float)
  local kind = float.identifier:match("^(%a+)%-")
  if not lists[kind] then return nil end
  local label = { word = words[kind], number = prefix .. count(kind) }
  local entry = {
    id = float.identifier,
    kind = kind,
    label = label.word .. NBSP .. label.number,
    title = quarto.utils.as_inlines(float.caption_long),
  }
  labels[entry.id] = label
  lists[kind]:insert(entry)
  return format.float(entry, quarto.utils.as_blocks(float.content):walk { Table = format.set_table })
end

-- A paragraph is cut around each `$$...$$ {#eq-name}`, which becomes a block with its number.
local function number_equations(paragraph)
  local inlines, blocks, start = paragraph.content, pandoc.Blocks {}, 1
  local function text_up_to(last)
    local text = pandoc.Inlines { table.unpack(inlines, start, last) }
    while #text > 0 and (text[1].t == "Space" or text[1].t == "SoftBreak") do text:remove(1) end
    if #text > 0 then blocks:insert(start > 1 and format.continued(text) or pandoc.Para(text)) end
  end
  for i = 3, #inlines do
    local id = inlines[i].t == "Str" and inlines[i].text:match("^{#(eq%-.+)}$")
    if id and inlines[i - 2].t == "Math" then
      labels[id] = { word = words.eq, number = "(" .. prefix .. count("eq") .. ")" }
      text_up_to(i - 3)
      blocks:extend(format.equation(id, labels[id].number, inlines[i - 2]))
      start = i + 1
    end
  end
  if start == 1 then return nil end
  text_up_to(#inlines)
  return blocks
end

local function resolve(cite)
  local links = pandoc.Inlines {}
  for i, citation in ipairs(cite.citations) do
    local label = labels[citation.id]
    if not label then return nil end -- a source, or a broken reference that Quarto will report
    local text = (citation.mode == "SuppressAuthor" and "" or label.word .. NBSP) .. label.number
    if i > 1 then links:extend { pandoc.Str(","), pandoc.Space() } end
    links:insert(pandoc.Link(text, "#" .. citation.id))
  end
  return links
end

local function special_block(div, meta)
  if div.identifier == "title-page" then
    local title = pandoc.utils.blocks_to_inlines(div.content[1].content)
    meta.pagetitle = pandoc.MetaString(pandoc.utils.stringify(title))
    meta.title = nil
    return format.title_page(div)
  end
  if div.classes:includes("table-note") then return format.note(div) end
  local kind = div.attributes["list-of"]
  if kind then return format.list(kind, div.content, lists[kind]) end
end

return {
  { Meta = function(meta) words = WORDS[pandoc.utils.stringify(meta.lang)] end },
  { Header = number_heading, FloatRefTarget = number_float, Para = number_equations },
  { Cite = resolve },
  {
    Pandoc = function(doc)
      doc.blocks = doc.blocks:walk { Div = function(div) return special_block(div, doc.meta) end }
      return doc
    end,
  },
}
