-- Pandoc's HTML writer drops what its reader did not understand. This keeps it, or marks it as skipped.

local LAYOUT = " label index vspace hspace noindent centering hfill vfill newpage clearpage pagebreak linebreak protect "
  .. "smallskip medskip bigskip tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge relax xspace "

local function skipped(text, reason)
  return pandoc.Span(text, { ["data-skipped"] = reason })
end

-- An unknown command may stand for a number or a name, so it stays in its sentence.
function RawInline(raw)
  if raw.format ~= "latex" and raw.format ~= "tex" then return nil end
  local name = raw.text:match("^\\(%a+)") or "?"
  if name == "input" or name == "include" then return skipped(raw.text, "included file") end
  return LAYOUT:find(" " .. name .. " ", 1, true) and {} or pandoc.Str(raw.text)
end

function RawBlock(raw)
  if raw.format ~= "latex" and raw.format ~= "tex" then return nil end
  if raw.text:match("^\\input") or raw.text:match("^\\include{") then return pandoc.Para(skipped(raw.text, "included file")) end
  local is_read, inner = pcall(pandoc.read, raw.text, "latex")
  local has_text = is_read and #inner.blocks > 0 and raw.text:match("^\\begin")
  return has_text and inner.blocks or pandoc.Para(skipped(raw.text, "LaTeX command"))
end

function Cite(cite)
  return skipped(table.concat(cite.citations:map(function(one) return one.id end), ", "), "references")
end

-- A title and an abstract are metadata, which a fragment of HTML does not have.
function Pandoc(document)
  local function blocks(value)
    return pandoc.utils.type(value) == "Blocks" and value or { pandoc.Para(pandoc.utils.stringify(value)) }
  end
  local meta, top = document.meta, pandoc.Blocks({})
  if meta.title then
    top:insert(pandoc.Header(1, pandoc.utils.stringify(meta.title)))
    document = document:walk({ Header = function(header) header.level = math.min(header.level + 1, 6) return header end })
  end
  for _, name in ipairs({ "subtitle", "author", "version", "date" }) do
    if meta[name] then top:insert(pandoc.Para(skipped(pandoc.utils.stringify(meta[name]), "front matter"))) end
  end
  if meta.abstract then top:extend(blocks(meta.abstract)) end
  return pandoc.Pandoc(top .. document.blocks)
end
