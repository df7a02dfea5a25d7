-- How thesis.lua's numbered parts look in Word. The styles are those of reference.docx.

local word = {}

local function xml(text)
  return pandoc.RawInline("openxml", text)
end

local TAB = xml("<w:r><w:tab/></w:r>")

local function styled(style, blocks, id)
  return pandoc.Div(blocks, { id = id or "", ["custom-style"] = style })
end

local function field_mark(kind)
  return ('<w:r><w:fldChar w:fldCharType="%s"/></w:r>'):format(kind)
end

local function field_start(instruction)
  local code = '<w:r><w:instrText xml:space="preserve"> ' .. instruction .. " </w:instrText></w:r>"
  return xml(field_mark("begin") .. code .. field_mark("separate"))
end

local function labelled(label, title)
  return label and pandoc.Inlines { label, pandoc.Space() } .. title or title
end

function word.heading(heading, label)
  heading.content = labelled(label, heading.content)
  return heading
end

local LINE, PADDING = 90, 4 -- characters of table text across the page, and between two cells

-- Each column gets room for its longest word; what is left goes to those whose text would wrap.
function word.table(tbl)
  local least, most = {}, {}
  local function measure(rows, is_header)
    for _, row in ipairs(rows) do
      for j, cell in ipairs(row.cells) do
        local text = pandoc.utils.stringify(cell.contents)
        for piece in text:gmatch("[^ ]+") do least[j] = math.max(least[j] or 1, utf8.len(piece)) end
        most[j] = math.max(most[j] or 1, math.min(utf8.len(text), is_header and 14 or LINE))
      end
    end
  end
  measure(tbl.head.rows, true)
  for _, body in ipairs(tbl.bodies) do measure(body.body) end
  local needed, wanted = 0, 0
  for j = 1, #tbl.colspecs do
    least[j] = (least[j] or 1) + PADDING
    most[j] = math.max(most[j] + PADDING, least[j]) - least[j]
    needed, wanted = needed + least[j], wanted + most[j]
  end
  local granted = math.max(0, math.min(1, (LINE - needed) / math.max(wanted, 1)))
  tbl.colspecs = tbl.colspecs:map(function(spec, j)
    return { spec[1], (least[j] + granted * most[j]) / (needed + granted * wanted) }
  end)
  tbl.attributes["tbl-colwidths"] = "true"
  return tbl:walk { Plain = function(text) return styled("Table Text", pandoc.Para(text.content)) end }
end

local CAPTIONS = { tbl = "Table Caption", fig = "Image Caption" }

function word.float(entry, content)
  local text = pandoc.Inlines { pandoc.Strong(entry.label), pandoc.Space() } .. entry.title
  local caption = styled(CAPTIONS[entry.kind], pandoc.Para(text))
  local parts = entry.kind == "tbl" and { caption, pandoc.Div(content) }
    or { styled("Captioned Figure", pandoc.Para(pandoc.utils.blocks_to_inlines(content))), caption }
  return pandoc.Div(parts, { id = entry.id })
end

function word.equation(id, number, math)
  local inline = pandoc.Math("InlineMath", "\\displaystyle " .. math.text)
  return { styled("Equation", pandoc.Para { TAB, inline, TAB, number }, id) }
end

function word.continued(inlines)
  return styled("Continued", pandoc.Para(inlines))
end

function word.title_page(div)
  return div.content:map(function(part)
    return styled(part.classes[1] == "cover-title" and "Title" or "Subtitle", part.content)
  end)
end

function word.note(div)
  return styled("Table Note", div.content)
end

-- A field that Word can update with page numbers; until then it shows the entries as links.
function word.list(kind, title, entries)
  local lines = entries:map(function(entry)
    return pandoc.Inlines { pandoc.Link(labelled(entry.label, entry.title), "#" .. entry.id) }
  end)
  if #lines == 0 then return {} end
  local source = kind == "sec" and '\\o "1-2"' or ('\\t "%s" \\c'):format(CAPTIONS[kind])
  lines[1]:insert(1, field_start("TOC \\h \\z " .. source))
  lines[#lines]:insert(xml(field_mark("end")))
  return pandoc.Blocks { styled("TOC Heading", title) } .. lines:map(function(line, i)
    return styled(kind == "sec" and "toc " .. entries[i].level or "table of figures", pandoc.Para(line))
  end)
end

return word
