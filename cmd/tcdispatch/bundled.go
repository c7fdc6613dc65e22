package main

import (
	"github.com/tcdispatch/tcdispatch/direct"
	"github.com/tcdispatch/tcdispatch/direct/pdfsplit"
	"github.com/tcdispatch/tcdispatch/indirect/meshpreview"
	"github.com/tcdispatch/tcdispatch/indirect/pdfstamp"
	"github.com/tcdispatch/tcdispatch/indirect/texttopdf"
	"github.com/tcdispatch/tcdispatch/indirect/thumbnail"
	"github.com/tcdispatch/tcdispatch/indirect/tozipfile"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// bundled holds the plugins that "serve NAME" offers.
var bundled = map[string]plugins.Plugin{
	"meshpreview": {Translator: plugins.TranslateFunc(meshpreview.Translate)},
	"pdfsplit":    {Translator: direct.New(pdfsplit.Translate)},
	"pdfstamp":    {Translator: plugins.TranslateFunc(pdfstamp.Translate)},
	"texttopdf":   {Translator: plugins.TranslateFunc(texttopdf.Translate)},
	"thumbnail":   {Translator: plugins.TranslateFunc(thumbnail.Translate)},
	"tozipfile":   {Translator: plugins.TranslateFunc(tozipfile.Translate)},
}
