-- Works on the open spec as a user would, and prints what Neovim showed as JSON.

---@generic T
---@param what string
---@param look fun(): T?
---@return T
local function await(what, look)
  assert(vim.wait(60000, function() return look() ~= nil end, 10), "no " .. what)
  return look()
end

---@param code string
---@return table
local function diagnostic(code)
  return await(code, function()
    return vim.tbl_filter(function(found) return found.code == code end, vim.diagnostic.get(0))[1]
  end)
end

local seen = {}
local missing = diagnostic("missing-import")
seen.error = missing.message:match("[^\n]*")

vim.ui.select = function(actions, options, choose)
  seen.fix = options.format_item(actions[1])
  choose(actions[1], 1)
end
vim.api.nvim_win_set_cursor(0, { missing.lnum + 1, missing.col })
vim.lsp.buf.code_action()

local conflict = diagnostic("stability")
seen.conflict = conflict.message:match("[^\n]*")
seen.clause = vim.fn.getline(conflict.lnum + 1):sub(conflict.col + 1, conflict.end_col)
vim.cmd("silent write")

vim.fn.search("map1KSet")
vim.lsp.buf.hover()
local popup = await("hover", function() return vim.api.nvim_list_wins()[2] end)
seen.hover = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(popup), 0, -1, true), "\n")

io.stdout:write(vim.json.encode(seen))
vim.cmd("quitall!")
