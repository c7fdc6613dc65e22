package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

// valueFlag adds a flag whose text is parsed into a variable. A fault is then wrong usage, and names the flag.
func valueFlag[T any](cmd *cobra.Command, to *T, name, usage string, parse func(string) (T, error)) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*to, err = parse(text)
		return err
	})
}

// pathFlag adds a flag for one path. An empty one is a script's unset variable, and a second would replace the first.
func pathFlag(cmd *cobra.Command, to *string, name, usage string) {
	valueFlag(cmd, to, name, usage, func(path string) (string, error) {
		if path == "" || *to != "" {
			return "", errors.New("give one path")
		}
		return path, nil
	})
}

// nameFlag adds --name. An empty one is a script's unset variable, which must not widen a stop.
func nameFlag(cmd *cobra.Command, to *string, usage string) {
	valueFlag(cmd, to, "name", usage, func(name string) (string, error) {
		if name == "" {
			return "", errors.New("give a name")
		}
		return name, trust.CheckName(name)
	})
}

// pairsFlag adds a flag for a request's arguments or data files.
func pairsFlag(cmd *cobra.Command, name, usage string) map[string]string {
	pairs := map[string]string{}
	cmd.Flags().Func(name, usage+"; may be repeated", func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return errors.New("it is not of the form KEY=VALUE")
		} else if request.IsOwnKey(key) {
			return fmt.Errorf("the key %q is the gateway's own", key)
		}
		pairs[key] = value
		return nil
	})
	return pairs
}

// parseTime reads a local date or time, or one in RFC 3339.
func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("write a time as 2027-01-05, '2027-01-05 22:00' or 2027-01-05T22:00:00+01:00")
}

// parseMoment reads one end of a period: a time, or an age.
func parseMoment(text string) (time.Time, error) {
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return time.Now().AddDate(0, 0, -int(days)), nil
		}
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return time.Now().Add(-age), nil
	}
	t, err := parseTime(text)
	if err != nil {
		return t, fmt.Errorf("%w, or give an age such as 90m or 7d", err)
	}
	return t, nil
}
