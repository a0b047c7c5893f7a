-- What a user does in Neovim, to the file that is the script's argument. Any error makes Neovim exit with 1.

-- The limit only turns a hang into a failure.
local function await(what, is_done)
  assert(vim.wait(120000, is_done, 5), what .. " did not come; diagnostics: " .. vim.inspect(vim.diagnostic.get()))
end

local function expect(found, wanted)
  assert(vim.deep_equal(found, wanted), vim.inspect(found) .. " is not " .. vim.inspect(wanted))
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "tx", false)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

local status
vim.lsp.config("chiba", { on_exit = function(code) status = code end })
vim.cmd.edit(vim.fn.fnameescape(arg[1]))
local main = vim.api.nvim_get_current_buf()
await("the server", function() return #vim.lsp.get_clients({ bufnr = main }) == 1 end)
local client = vim.lsp.get_clients({ bufnr = main })[1]

-- An unknown name is underlined, behind text that each encoding counts differently.
press('4Golet pair = ("🥲é", squar)<Esc>')
await("an error", function() return #errors() == 1 and errors()[1].message:find("squar") end)
local fault = errors()[1]
expect(vim.api.nvim_buf_get_text(0, fault.lnum, fault.col, fault.end_lnum, fault.end_col, {}), { "squar" })

-- Completion knows the fields in an unfinished line, and the error goes once it is finished.
press("$se. <Esc>")
local at_cursor = vim.lsp.util.make_position_params(0, client.offset_encoding)
local list = assert(client:request_sync("textDocument/completion", at_cursor, 120000)).result
assert(vim.iter(list.items or list):any(function(item) return item.label == "side" end), vim.inspect(list))
press("sside)<Esc>")
await("the error's end", function() return #errors() == 0 end)

press("/area<CR>K")
await("a hover", function() return vim.b.lsp_floating_preview end)
local hover = text_of(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview))
assert(hover:find("i64") and hover:find("The room inside"), hover)

vim.lsp.buf.definition()
await("a jump", function() return vim.api.nvim_get_current_buf() ~= main end)
expect({ vim.fn.expand("%:t"), vim.fn.line("."), vim.fn.expand("<cword>") }, { "shapes.chiba", 6, "area" })

-- An unsaved edit here is an error in the other file.
press("ciwsize<Esc>")
await("an error in the caller", function() return #vim.diagnostic.get(main, { lnum = 5 }) > 0 end)

vim.cmd.ChibaLowering()
await("the lowering", function() return vim.bo.buftype == "nofile" end)
assert(text_of(0):find("fn shapes.size", 1, true), text_of(0))

client:stop()
await("the server's exit", function() return status end)
io.stdout:write("the server exited with " .. status .. "\n")
