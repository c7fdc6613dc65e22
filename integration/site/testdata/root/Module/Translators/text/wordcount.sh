# Run through SysExecutable, as: -i INPUT -o OUTPUT
wc -w <"$2" | tr -d " " >"$4"
