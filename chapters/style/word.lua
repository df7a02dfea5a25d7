-- How thesis.lua's numbered parts look in Word. The styles are those of reference.docx.

local widths = require("widths")

local LINE = 86 -- characters of table text across the page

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

function word.table(tbl)
  tbl.colspecs = widths(tbl, LINE)
  tbl.attributes["tbl-colwidths"] = "true"
  for _, rows in ipairs { tbl.head.rows, tbl.bodies[1].body } do
    for _, row in ipairs(rows) do
      for _, cell in ipairs(row.cells) do
        -- An empty cell needs the style too, or it would make its row taller.
        local text = #cell.contents > 0 and pandoc.utils.blocks_to_inlines(cell.contents) or "\u{a0}"
        cell.contents = { styled("Table Text", pandoc.Para(text)) }
      end
    end
  end
  return tbl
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
