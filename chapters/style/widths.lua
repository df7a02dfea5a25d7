-- Column widths from the text of a table. Left alone, Typst and Word share a full line out
-- equally, which squeezes a column of names beside columns of short numbers.

local PADDING = 3.5 -- characters between two cells
local WORD = 18 -- a longer word is broken
local HEADER = 14 -- a longer header may as well wrap

-- Each column gets room for its longest word, and the rest of the `line` goes to those whose text
-- would wrap. Returns the column specs, the characters that the table takes without wrapping, and
-- an upper estimate of its lines.
return function(tbl, line)
  local least, most, whole, lengths = {}, {}, {}, {}
  local function measure(rows, limit)
    for _, row in ipairs(rows) do
      local length = {}
      lengths[#lengths + 1] = length
      for j, cell in ipairs(row.cells) do
        local text = pandoc.utils.stringify(cell.contents)
        length[j] = utf8.len(text)
        for word in text:gmatch("[^ ]+") do least[j] = math.max(least[j] or 0, utf8.len(word)) end
        most[j] = math.max(most[j] or 0, math.min(length[j], limit))
        whole[j] = math.max(whole[j] or 0, length[j])
      end
    end
  end
  measure(tbl.head.rows, HEADER)
  for _, body in ipairs(tbl.bodies) do measure(body.body, line) end

  local needed, wanted, unwrapped = 0, 0, 0
  for j = 1, #tbl.colspecs do
    least[j] = math.min(least[j] or 0, WORD) + PADDING
    most[j] = math.max((most[j] or 0) + PADDING - least[j], 0)
    needed, wanted = needed + least[j], wanted + most[j]
    unwrapped = unwrapped + (whole[j] or 0) + PADDING
  end
  local granted = math.max(0, math.min(1, (line - needed) / math.max(wanted, 1)))
  local specs = tbl.colspecs:map(function(spec, j)
    return { spec[1], (least[j] + granted * most[j]) / (needed + granted * wanted) }
  end)
  local lines = 0
  for _, length in ipairs(lengths) do
    local tallest = 1
    for j, characters in ipairs(length) do
      tallest = math.max(tallest, math.ceil(characters / math.max(specs[j][2] * line - PADDING, 1)))
    end
    lines = lines + tallest
  end
  return specs, unwrapped, lines
end
