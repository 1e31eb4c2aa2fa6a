local native = ...
local native_terminal = native.system.getApi("term")
local target = native_terminal

term = {}
for name in pairs(native_terminal) do
  term[name] = function(...) return target[name](...) end
end
term.nativePaletteColor, term.nativePaletteColour =
  native_terminal.nativePaletteColor, native_terminal.nativePaletteColor

function term.redirect(new_target)
  if native.expect(1, new_target, "table") == term then
    error("term is not a recommended redirect target, try term.current() instead", 2)
  end
  local previous = target
  target = new_target
  return previous
end

function term.current() return target end

function term.native() return native_terminal end
