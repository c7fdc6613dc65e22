package request

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Tokens in format 1 stand on requests in users' Teamcenters: this text must always be read.
const storedToken = "format=1&holder=first&installation=site1&lease=10m0s&position=1&request=Req%241"

func object(history string, args ...string) soa.Object {
	states := strings.Fields(history)
	var keys, values []string
	for i := 0; i < len(args); i += 2 {
		keys, values = append(keys, args[i]), append(values, args[i+1])
	}
	return soa.Object{Ref: soa.Ref{UID: "Req$1"}, Props: []soa.Property{
		{Name: "currentState", Values: states[len(states)-1:]}, {Name: "historyStates", Values: states},
		{Name: "argumentKeys", Values: keys}, {Name: "argumentData", Values: values},
	}}
}

func read(o soa.Object) (r Request) {
	r.readClaim(o)
	return r
}

func TestStoredTokenIsRead(t *testing.T) {
	r := read(object("INITIAL PREPARING", "tcdispatch.claim.c1", storedToken, "tcdispatch.status", "beat=3&claim=c1&holder=second&inputs=f00d&waiting="))
	token, ok := r.Token()
	require.True(t, ok)
	require.Equal(t, Token{"site1", "c1", 10 * time.Minute, Status{"second", 3, "f00d", true}, 1}, token)
	require.Equal(t, r.Args[statusKey], token.Args("c1")[statusKey])
	token.Holder = "first"
	require.Equal(t, map[string]string{"tcdispatch.claim.c1": storedToken}, token.args(r))
}

func TestWhoseARequestIs(t *testing.T) {
	token := []string{"tcdispatch.claim.c1", storedToken}
	withoutCurrent := object("INITIAL PREPARING", token...)
	withoutCurrent.Props[1].Values = []string{"INITIAL"}
	for name, c := range map[string]struct {
		request soa.Object
		ours    bool
	}{
		"just claimed":                {object("INITIAL PREPARING", token...), true},
		"in Siemens' other spelling":  {object("INITIAL Preparing SCHEDULING", token...), true},
		"history without the present": {withoutCurrent, true},
		"a loser wrote after us":      {object("INITIAL PREPARING", append(token, "tcdispatch.claim.c2", storedToken)...), true},
		"an earlier claim's status":   {object("INITIAL PREPARING", append(token, statusKey, "claim=c0&holder=other")...), true},
		"we wrote after the winner":   {object("INITIAL PREPARING", append([]string{"tcdispatch.claim.c2", storedToken}, token...)...), false},
		"adopted by another client":   {object("INITIAL PREPARING", append(token, statusKey, "claim=c1&holder=other")...), false},
		"resubmitted, then Siemens'":  {object("INITIAL PREPARING INITIAL PREPARING", token...), false},
		"cancelled":                   {object("INITIAL PREPARING CANCELLEd", token...), false},
		"written before any claim":    {object("INITIAL", token...), false},
		"copied from another request": {object("INITIAL PREPARING", token[0], strings.Replace(storedToken, "Req", "Other", 1)), false},
		"of a later format":           {object("INITIAL PREPARING", token[0], strings.Replace(storedToken, "format=1", "format=2", 1)), false},
		"nonsense":                    {object("INITIAL PREPARING", token[0], "format=1&position=-7&lease=1s&request=Req%241&%zz"), false},
	} {
		require.Equal(t, c.ours, Claim{ID: "c1", Holder: "first"}.Check(c.request) == nil, name)
	}
}

func TestRepeatKeepsToItsSlots(t *testing.T) {
	start := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	at := func(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }
	for name, c := range map[string]struct{ now, end, due int }{
		"the next slot":              {5, 1000, 90},
		"missed slots become one":    {400, 1000, 360},
		"the last slot, though late": {5000, 200, 180},
		"on the end":                 {5, 90, 90},
		"past the end":               {5, 89, 0},
	} {
		r := Request{UID: "R", Owner: "alice", Created: start, Start: start, End: at(c.end), Interval: 90, Args: map[string]string{"dpi": "300", ErrorKey: "x"}}
		draft, ok := r.Repeat("dcproxy", at(c.now))
		if require.Equal(t, c.due > 0, ok, name); ok {
			next := Request{Owner: "dcproxy", Type: draft.Type, Args: draft.Args}
			require.True(t, at(c.due).Equal(next.Due()), name)
			require.Equal(t, "alice", next.Requester("dcproxy"))
			require.NotContains(t, draft.Args, ErrorKey)
		}
	}
}

func TestOnlyTheProxyUserSpeaksForAnother(t *testing.T) {
	require.Equal(t, "infodba", Request{Owner: "infodba", Args: map[string]string{ownerKey: "alice"}}.Requester("dcproxy"))
}

func TestSuccessorsOutlastAResetButNotAResubmit(t *testing.T) {
	key := func(history string) string { return read(object(history)).SuccessorType() }
	first := key("INITIAL PREPARING SUPERSEDING")
	require.Equal(t, first, key("INITIAL PREPARING SUPERSEDING SUPERSEDED"))
	require.Equal(t, first, key("INITIAL PREPARING SUPERSEDING INITIAL PREPARING SUPERSEDING"))
	require.NotEqual(t, first, key("INITIAL PREPARING SUPERSEDING SUPERSEDED INITIAL PREPARING SUPERSEDING"))
}
