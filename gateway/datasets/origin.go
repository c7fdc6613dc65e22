package datasets

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Origin is what a result's description says of its making. It is how a repeated load finds its own work.
type Origin struct {
	Service request.Service
	// Source is a uid. It is empty for the result of a request that had no source.
	Source string
	// Fingerprint is that of this one source.
	Fingerprint string
	// Files is how many files the result has when it is whole.
	Files int
}

// The 1 is the version of this format. Teamcenter takes 240 bytes, of which the service may have 140.
const originFormat = "tcdispatch/1 source=%s fingerprint=%s files=%d service=%s"

var originPattern = regexp.MustCompile(`^tcdispatch/1 source=(\S*) fingerprint=(\S*) files=(\d+) service=([^/]*)/(.*)`)

// String gives the description. What no service made has none.
func (o Origin) String() string {
	if o.Service == (request.Service{}) {
		return ""
	}
	return fmt.Sprintf(originFormat, o.Source, o.Fingerprint, o.Files, o.Service)
}

// Origin reads the description. It reports false for a dataset that Store did not write.
func (d Dataset) Origin() (Origin, bool) {
	m := originPattern.FindStringSubmatch(d.Description)
	if m == nil {
		return Origin{}, false
	}
	files, _ := strconv.Atoi(m[3])
	return Origin{request.Service{Provider: m[4], Name: m[5]}, m[1], m[2], files}, true
}
