package datasets

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Origin is what a result's description says of its making. It is how a repeated load finds its own work.
type Origin struct {
	Service request.Service
	// Source is a uid. It is empty for the result of a request that had no source.
	Source string
	// Fingerprint is that of this one source.
	Fingerprint string
	// Files is how many files the result has when it is whole. A bid has none.
	Files int
	// seal, if there is one, stands for those very files.
	seal string
}

// The 1 is the version of this format. Teamcenter takes 240 bytes, of which the service may have 140.
const originFormat = "tcdispatch/1 source=%s fingerprint=%s files=%d%s service=%s"

var originPattern = regexp.MustCompile(`^tcdispatch/1 source=(\S*) fingerprint=(\S*) files=(\d+)(/\w+)? service=([^/]*)/(.*)`)

// String gives the description. What no service made has none.
func (o Origin) String() string {
	if o.Service == (request.Service{}) {
		return ""
	}
	return fmt.Sprintf(originFormat, o.Source, o.Fingerprint, o.Files, o.seal, o.Service)
}

// Origin reads the description. It reports false for a dataset that Store did not write.
func (d Dataset) Origin() (Origin, bool) {
	m := originPattern.FindStringSubmatch(d.Description)
	if m == nil {
		return Origin{}, false
	}
	files, _ := strconv.Atoi(m[3])
	return Origin{request.Service{Provider: m[5], Name: m[6]}, m[1], m[2], files, m[4]}, true
}

// description is what d should say once it holds t's files. It has a seal, which gives away a load that froze before
// its commit, woke after ours, and died before it could take its stale files back. Such a load knew the dataset before
// we did, so one that we have created is spared the write.
func (t *target) description(d Dataset) string {
	origin := t.origin
	if !t.created || d.Description != origin.String() {
		ours, _ := t.split(d)
		origin.seal = seal(ours)
	}
	return origin.String()
}

func seal(files []File) string {
	uids := make([]string, len(files))
	for i, f := range files {
		uids[i] = f.UID
	}
	slices.Sort(uids)
	sum := sha256.Sum256([]byte(strings.Join(uids, " ")))
	return fmt.Sprintf("/%x", sum[:4])
}

// wholeFrom reports whether d holds all that a store made of the files with this fingerprint, and nothing else.
// A source that a step made up has no fingerprint, and so nothing is known to be made from it.
func (d Dataset) wholeFrom(fingerprint string) bool {
	origin, _ := d.Origin()
	return fingerprint != "" && origin.Fingerprint == fingerprint && origin.Files == len(d.Files) && (origin.seal == "" || origin.seal == seal(d.Files))
}
