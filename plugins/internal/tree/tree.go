// Package tree starts a plugin so that it can be ended with everything that it started.
//
// On Linux the tree is the plugin's process group, its descendants, and any process that inherited
// its mark, so a child that calls setsid is still found. On Windows it is a job object.
// Elsewhere it is the process group alone.
//
// [Start] and [Tree] are the host's side. The other functions are for the plugin's own process.
package tree

import "time"

// patience bounds the wait for killed processes: one stuck in a disk or network call cannot die until that returns.
const patience = 30 * time.Second

// until repeats kill while it finds processes.
func until(kill func() (found bool)) {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; kill() && time.Now().Before(deadline); pause = min(2*pause, 200*time.Millisecond) {
		time.Sleep(pause)
	}
}
