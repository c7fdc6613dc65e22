package gateway

import (
	"os"
	"runtime/debug"
)

// tuneCollector trades a little memory for a tenth of the processor's time. The limit is
// soft: it keeps a long backlog's garbage small, and refuses nothing. GOGC and GOMEMLIMIT win.
func tuneCollector() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(200)
		debug.SetMemoryLimit(152 << 20)
	}
}
