#!/bin/sh
# PDF to PDF/A-2b. Debian: ghostscript
set -eu

# Ghostscript would run anything else as a PostScript program.
[ "$(head -c 5 "$1")" = %PDF- ] || { echo "pdftopdfa: the file is not a PDF" >&2 && exit 1; }

profile=/usr/share/color/icc/ghostscript/srgb.icc
# The result goes to standard output, because a % in OutputFile is a format. Messages go to the other stream.
# Damage is caught by the error strings, which -q would hide. -dPDFSTOPONERROR passes a broken font, and in
# Ghostscript 10.0 refuses a sound file whose list of attachments is empty.
exec gs -dBATCH -dNOPAUSE -dSAFER -sstdout=%stderr \
	-sDEVICE=pdfwrite -dPDFA=2 -dPDFACompatibilityPolicy=1 -sColorConversionStrategy=RGB -dAutoRotatePages=/None \
	--permit-file-read="$profile" -sProfile="$profile" -sOutputFile=- "$(dirname "$0")/pdftopdfa.ps" "$1" >"$2"
