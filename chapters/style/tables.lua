-- Sets the computed tables first of all, so that Quarto's many passes need not visit their cells.
-- thesis.lua sets the others, and Word's, which stay tables to the end.

local format = require("format")

if quarto.doc.is_format("docx") then return {} end

local function set_computed(div)
  if div.classes:includes("computed") then return div:walk { Table = format.set_table }, false end
end

local function skip(block)
  return block, false
end

return { { traverse = "topdown", Div = set_computed, Para = skip, Plain = skip } }
