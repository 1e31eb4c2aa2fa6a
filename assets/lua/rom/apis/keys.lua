local native = ...
local names = {}

keys = native.system.getKeyCodes()
for name, code in pairs(keys) do
  names[code] = name
end
keys["return"] = keys.enter

function keys.getName(code) return names[native.expect(1, code, "number")] end
