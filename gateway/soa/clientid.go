package soa

import (
	"crypto/rand"
	"strconv"
	"sync/atomic"
)

var (
	clientIDPrefix = rand.Text()[:8] + "."
	lastClientID   atomic.Uint64
)

// clientIDs returns ids that differ from every other caller's, in this process or a plugin's. The pool can then
// merge calls without rewriting them.
func clientIDs(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = clientIDPrefix + strconv.FormatUint(lastClientID.Add(1), 36)
	}
	return ids
}
