package gateway

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAProblemIsLoggedOnceIfItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var text strings.Builder
		p := problemLog{log: slog.New(slog.NewTextHandler(&text, nil))}
		for _, problem := range []string{"starting", "", "blip", "", "a", "b", "a", "b", "a", "", ""} {
			p.note(problem)
			time.Sleep(standsFor / 2)
		}
		var got []string
		for line := range strings.Lines(text.String()) {
			_, message, _ := strings.Cut(strings.TrimSpace(line), "msg=")
			got = append(got, message)
		}
		require.Equal(t, []string{"working", `"not working" cause=a`, `"not working" cause=b`, "working"}, got)
	})
}
