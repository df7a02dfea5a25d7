-- Hands thesis.lua's numbered parts to the functions of thesis.typ.

local widths = require("widths")

local LINE = 104 -- characters of small table text across the page
local ROOMY_LINE = 94 -- the same at the usual size
local UNBROKEN_ROWS = 24 -- as in present/table.py
local UNBROKEN_LINES = 40

local typst = {}

local function raw(code, ...)
  return pandoc.Blocks { pandoc.RawBlock("typst", code:format(...)) }
end

-- Code around text on one line: a line break would put a space into the text.
local function around(before, inlines, after)
  local code = function(text) return pandoc.Inlines { pandoc.RawInline("typst", text) } end
  return pandoc.Blocks { pandoc.Plain(code(before) .. inlines .. code(after)) }
end

local in_front_matter = true

function typst.heading(heading, label)
  if label and in_front_matter then
    in_front_matter = false
    return raw('#set page(numbering: "1")\n#counter(page).update(1)') .. typst.heading(heading, label)
  end
  local numbering = label and ('(..) => "%s"'):format(label) or "none"
  local call = ("#heading(level: %d, numbering: %s)["):format(heading.level, numbering)
  return around(call, heading.content, ('] #label("%s")'):format(heading.identifier))
end

-- The fit is estimated here, since Typst's `measure` lays a table out again and keeps each copy.
function typst.table(tbl)
  local specs, unwrapped, lines = widths(tbl, LINE)
  if unwrapped > LINE then tbl.colspecs = specs end
  tbl.classes = { "typst:no-figure" }
  local crowded = unwrapped > ROOMY_LINE
  local long = lines > UNBROKEN_LINES or #tbl.bodies > 0 and #tbl.bodies[1].body > UNBROKEN_ROWS
  local code = pandoc.write(pandoc.Pandoc { tbl }, "typst", { wrap_text = "none" })
  local call = "#fitted(crowded: %s, small: %s, long: %s)[\n%s]"
  return raw(call, crowded, crowded and #specs > 3, long, code)[1]
end

function typst.float(entry, content)
  return around(('#numbered("%s", "%s")['):format(entry.kind, entry.label), entry.title, "][")
    .. content
    .. raw('] #label("%s")', entry.id)
end

function typst.equation(id, number, math)
  local call = ('#numbered-equation("%s")['):format(number)
  return around(call, pandoc.Inlines { math }, ('] #label("%s")'):format(id))
end

function typst.continued(inlines)
  return around("#continued[", inlines, "]")[1]
end

function typst.title_page(div)
  local blocks = raw("#title-page(")
  for _, part in ipairs(div.content) do
    blocks:extend(around(part.classes[1]:gsub("^cover%-", "") .. ": [",
      pandoc.utils.blocks_to_inlines(part.content), "],"))
  end
  return blocks .. raw(")")
end

function typst.note(div)
  return around("#table-note[", pandoc.utils.blocks_to_inlines(div.content), "]")
end

function typst.list(kind, title)
  return around(('#list-of("%s")['):format(kind), pandoc.utils.blocks_to_inlines(title), "]")
end

return typst
