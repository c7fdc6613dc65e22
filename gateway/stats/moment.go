package stats

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// ParseMoment reads one end of a period: a local date, a date and time, or an age such as 90m or 7d.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	return time.Time{}, errors.New(`give a date (2027-01-31), a date and time ("2027-01-31 09:30") or an age (90m, 7d)`)
}
