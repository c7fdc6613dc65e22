#!/bin/sh
# STEP or IGES to binary glTF. Debian: occt-draw libocct-draw-dev
# The names pass through the environment, so that they never become Tcl.
INPUT=$1 OUTPUT=$2 exec occt-draw -b -f "$(dirname "$0")/cadtogltf.tcl"
