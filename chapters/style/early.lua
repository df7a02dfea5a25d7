-- Sets computed tables and folded code first of all, so that Quarto's many passes have less to visit.
-- thesis.lua sets the other tables, and Word's, which stay tables to the end.

local format = require("format")

if quarto.doc.is_format("docx") then return {} end

local CODE = { id = "Kode", en = "Code" }
local summary

local function set_computed(div)
  if div.classes:includes("computed") then return div:walk { Table = format.set_table }, false end
end

local function fold(code)
  if format.folded and code.classes:includes("cell-code") then
    return format.folded(summary, pandoc.CodeBlock(code.text, { class = "python" })), false
  end
end

local function skip(block)
  return block, false
end

return {
  { Meta = function(meta) summary = CODE[pandoc.utils.stringify(meta.lang)] end },
  { traverse = "topdown", Div = set_computed, CodeBlock = fold, Para = skip, Plain = skip },
}
