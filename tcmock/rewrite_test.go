package tcmock

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestJournalIsRewrittenWhenItHasGrown(t *testing.T) {
	t.Parallel()
	options := Options{Data: t.TempDir()}
	s := Start(t, options)
	uid := s.CreateRequest(Request{Provider: "A", Service: "b"}).UID
	for range 100 {
		s.UpdateRequest(uid, "", "", map[string]string{"k": "v"})
	}
	grown := s.db.journal.size
	s.db.journal.rewriteAt = grown - 1
	s.UpdateRequest(uid, "", "PREPARING", nil)
	require.Less(t, s.db.journal.size, grown/2)
	s.UpdateRequest(uid, "", "SCHEDULED", nil)
	require.NoError(t, s.Close())
	require.Equal(t, []string{"INITIAL", "PREPARING", "SCHEDULED"}, Start(t, options).Request(uid).History)
}
