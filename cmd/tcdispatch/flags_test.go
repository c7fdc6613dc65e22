package main

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMomentsAreDatesOrAges(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]time.Time{
		"7d": time.Now().AddDate(0, 0, -7), "90m": time.Now().Add(-90 * time.Minute),
		"2027-01-02": time.Date(2027, 1, 2, 0, 0, 0, 0, time.Local), "2027-01-02 09:30": time.Date(2027, 1, 2, 9, 30, 0, 0, time.Local),
	} {
		got, err := parseMoment(text)
		require.NoError(t, err)
		assert.WithinDuration(t, want, got, 10*time.Minute, text)
	}
	for _, text := range []string{"", "7", "-1h", "yesterday", "2027-13-01"} {
		_, err := parseMoment(text)
		assert.Error(t, err, text)
	}
}

func TestSlipsOnTheCommandLineAreRefused(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		// An unset variable in a script must not widen a delete.
		"request delete --state COMPLETE --user=":                             "--user",
		"request delete --state COMPLETE --service=":                          "--service",
		"request delete --user alice --state=":                                "--state",
		"request create A/b --until 2027-01-05":                               "--until needs --every",
		"request create A/b --dataset-type Text":                              "--dataset-type needs --file",
		"request create A/b --file=":                                          "--file",
		"request create A/b --file a --file b":                                "give one path",
		"request create A/b --file a --out=":                                  "--out",
		"request wait id --timeout -1s":                                       "--timeout",
		"request create A/b --every 1h --until 2020-01-05":                    "in the future",
		"request create A/b --every 1h --start 2999-01-05 --until 2998-01-05": "before --start",
		"stop --name=":           "give a name",
		"run module --name ../x": "must be up to 63",
		"--root= stop":           "--root must name a folder",
		"invite":                 "Usage: tcdispatch invite module|client|scheduler",
		"dispatcher_util -a=delete -provider=A,B": "-provider: give only one",
		"drain m --undo --wait":                   "[undo wait]",
	} {
		var stderr strings.Builder
		assert.Equal(t, 2, execute(t.Context(), strings.Fields(line), io.Discard, &stderr), line)
		assert.Contains(t, stderr.String(), want)
	}
	for _, command := range []string{"status", "stop", "stats", "console"} {
		var stderr strings.Builder
		assert.Equal(t, 1, execute(t.Context(), []string{"--root", t.TempDir(), command}, io.Discard, &stderr), command)
		assert.Contains(t, stderr.String(), "holds no settings: point --root")
	}
}
