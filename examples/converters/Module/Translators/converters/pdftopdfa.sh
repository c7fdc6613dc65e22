#!/bin/sh
# PDF to PDF/A-2b. Debian: ghostscript
set -eu

# Ghostscript would run anything else as a PostScript program.
[ "$(head -c 5 "$1")" = %PDF- ] || { echo "pdftopdfa: the file is not a PDF" >&2 && exit 1; }

profile=/usr/share/color/icc/ghostscript/srgb.icc
# The result goes to standard output, because a % in OutputFile is a format. Messages go to the other stream.
exec gs -q -dBATCH -dNOPAUSE -dSAFER -dPDFSTOPONERROR -sstdout=%stderr \
	-sDEVICE=pdfwrite -dPDFA=2 -dPDFACompatibilityPolicy=1 -sColorConversionStrategy=RGB -dAutoRotatePages=/None \
	--permit-file-read="$profile" -sProfile="$profile" -sOutputFile=- "$(dirname "$0")/pdftopdfa.ps" "$1" >"$2"
