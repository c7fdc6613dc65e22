proc convert {input output} {
	pload MODELING XDE OCAF VISUALIZATION
	switch -- [string tolower [file extension $input]] {
		.step - .stp { ReadStep document $input }
		.iges - .igs { ReadIges document $input }
		default { error "the file must end in .step, .stp, .iges or .igs" }
	}
	XGetOneShape shape document
	if {[llength [explode shape F]] == 0} { error "the file has no faces" }
	# Facets stray from the surface by a thousandth of the model's size at most.
	lassign [bounding shape] x0 y0 z0 x1 y1 z1
	incmesh shape [expr {hypot(hypot($x1 - $x0, $y1 - $y0), $z1 - $z0) / 1000}]
	WriteGltf document $output
}

# occt-draw exits with 0 whatever happens, so converters.xml looks for this line.
if {[catch {convert $env(INPUT) $env(OUTPUT)} problem]} {
	puts "Conversion failed: [string map {\n { }} [string trim $problem]]"
}
