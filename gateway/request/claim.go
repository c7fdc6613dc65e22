package request

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// TokenFormat is the version of the claim token and of its status.
const TokenFormat = "1"

const (
	// Each claim has a key of its own, because a losing swap may still write its arguments.
	tokenKeyPrefix = ownPrefix + "claim."
	statusKey      = ownPrefix + "status"
)

// ErrNotOurs means that a request was cancelled, deleted, resubmitted or taken over.
var ErrNotOurs = errors.New("the request is no longer ours")

// Claim names one turn of one installation at a request.
type Claim struct {
	UID string `json:"uid"`
	ID  string `json:"id"`
	// Holder is the client that works on it. If empty, any client of the installation will do.
	Holder string `json:"holder,omitempty"`
}

// Token is what a claim has written on its request. It is no secret.
type Token struct {
	Installation string
	ID           string
	// Lease is how long the request may stand still before another installation resets it.
	Lease time.Duration
	Status
	// position is the claim's place in the history. A later INITIAL voids the token.
	position int
}

// Status is the part of a token that changes. Only the winner of a claim writes it.
type Status struct {
	Holder string
	// Beat counts the renewals of the lease.
	Beat int
	// Fingerprint stands for the input files, once they have been read.
	Fingerprint string
	// Waiting means that the request lets others on the same objects go first.
	Waiting bool
}

// Token gives the token that holds now or, for a request that has ended, held last.
// There is none on a request that is unclaimed, or that another program claimed.
func (r Request) Token() (Token, bool) { return r.token, r.token.ID != "" }

// findToken takes the first that is valid: any later one is a loser's.
func (r Request) findToken(keys []string) Token {
	for _, key := range keys {
		id, isToken := strings.CutPrefix(key, tokenKeyPrefix)
		if !isToken {
			continue
		}
		fields, _ := url.ParseQuery(r.Args[key])
		t := Token{Installation: fields.Get("installation"), ID: id}
		t.position, _ = strconv.Atoi(fields.Get("position"))
		t.Lease, _ = time.ParseDuration(fields.Get("lease"))
		if fields.Get("format") != TokenFormat || fields.Get("request") != r.UID || t.Lease <= 0 || !r.claimedAt(t.position) {
			continue
		}
		t.Holder = fields.Get("holder")
		if status, _ := url.ParseQuery(r.Args[statusKey]); status.Get("claim") == t.ID {
			t.Status = Status{Holder: status.Get("holder"), Fingerprint: status.Get("inputs"), Waiting: status.Has("waiting")}
			t.Beat, _ = strconv.Atoi(status.Get("beat"))
		}
		return t
	}
	return Token{}
}

func (r Request) claimedAt(position int) bool {
	return position >= 0 && position < len(r.History) && r.History[position].State == Preparing &&
		!slices.ContainsFunc(r.History[position:], func(c Change) bool { return c.State == Initial })
}

// Holds reports whether claim is the live claim on r.
func (r Request) Holds(claim Claim) bool {
	t, ok := r.Token()
	return ok && r.State.Phase() == InProgress && t.ID == claim.ID && (claim.Holder == "" || claim.Holder == t.Holder)
}

// Check gives ErrNotOurs unless the claim holds on a request that has just been read with ClaimProperties.
func (c Claim) Check(o soa.Object) error {
	var r Request
	if r.readClaim(o); !r.Holds(c) {
		return ErrNotOurs
	}
	return nil
}

// Args gives the argument that publishes a claim's status.
func (s Status) Args(claimID string) map[string]string {
	fields := url.Values{"claim": {claimID}, "holder": {s.Holder}, "beat": {strconv.Itoa(s.Beat)}, "inputs": {s.Fingerprint}}
	if s.Waiting {
		fields.Set("waiting", "")
	}
	return map[string]string{statusKey: fields.Encode()}
}

// args gives the token as an argument of r, and blanks what an earlier claim said of its end.
func (t Token) args(r Request) map[string]string {
	args := map[string]string{tokenKeyPrefix + t.ID: url.Values{
		"format": {TokenFormat}, "installation": {t.Installation}, "request": {r.UID},
		"position": {strconv.Itoa(t.position)}, "lease": {t.Lease.String()}, "holder": {t.Holder},
	}.Encode()}
	for _, key := range []string{ErrorKey, NoteKey, FaultKey, SurvivorKey} {
		if r.Args[key] != "" {
			args[key] = ""
		}
	}
	return args
}

// Claim tries to take an unclaimed request, and on a win takes its arguments and data files from the reply.
// After a transient error call Settle, and after any other, ErrNotOurs included, Disown.
func (s Store) Claim(ctx context.Context, r *Request, t Token) error {
	t.position = len(r.History)
	won, err := s.Swap(ctx, r, Preparing, Edit{Args: t.args(*r)})
	if won && r.State == Preparing && t.position != len(r.History)-1 {
		// It went round once more between our reading and our swap.
		t.position = len(r.History) - 1
		won, err = s.Swap(ctx, r, Preparing, Edit{Args: t.args(*r)})
	}
	if errors.Is(err, soa.ErrNotFound) || err == nil && (!won || !r.Holds(Claim{ID: t.ID})) {
		return ErrNotOurs
	}
	return err
}

// Settle finds out whether a claim whose reply was lost has won, and gives ErrNotOurs if not.
func (s Store) Settle(ctx context.Context, r *Request, claim Claim) error {
	err := s.Reread(ctx, r)
	if errors.Is(err, soa.ErrNotFound) || err == nil && !r.Holds(claim) {
		return ErrNotOurs
	}
	return err
}

// Disown blanks a token that a losing swap wrote all the same: beside a winner
// that writes no token, it would pass for the winner's.
func (s Store) Disown(ctx context.Context, r *Request, claim Claim) error {
	key := tokenKeyPrefix + claim.ID
	for range table {
		if err := s.Reread(ctx, r); err != nil || r.Args[key] == "" {
			return err
		}
		if won, err := s.Swap(ctx, r, r.State, Edit{Args: map[string]string{key: ""}}); won || err != nil {
			return err
		}
	}
	return nil
}
