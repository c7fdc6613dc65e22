package request

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// What a request that we create says of its origin. Its own type is the key that finds
// it again, since Teamcenter's create call has no guard against being sent twice.
const (
	partKey  = ownPrefix + "part"
	depthKey = ownPrefix + "depth"
	ownerKey = ownPrefix + "owner"
	typeKey  = ownPrefix + "type"
	// dueKey is a repeat's start to the second; Teamcenter takes only minutes, in an unknown zone.
	dueKey = ownPrefix + "due"

	repairType = "repair:"

	// maxDepth stops a translator that splits for ever.
	maxDepth = 8
)

// Draft is a request that does not exist yet.
type Draft struct {
	Service            Service
	Type               string
	Priority           int
	Primary, Secondary []soa.Ref
	Args               map[string]string
	DataFiles          map[string]soa.Ref
	Start, End         time.Time
	Interval           int
}

// SetUserArgs replaces the arguments that are not ours.
func (d *Draft) SetUserArgs(args map[string]string) {
	maps.DeleteFunc(d.Args, func(key, _ string) bool { return !IsOwnKey(key) })
	maps.Copy(d.Args, withoutOwn(args))
}

// Requester is who asked for the work. That is the owner, unless our proxy user made the request for another.
func (r Request) Requester(proxyUser string) string {
	if strings.EqualFold(r.Owner, proxyUser) {
		return cmp.Or(r.Args[ownerKey], r.Owner)
	}
	return r.Owner
}

// UserType is the type that the requester gave.
func (r Request) UserType() string {
	if original, ok := r.Args[typeKey]; ok {
		return original
	}
	return r.Type
}

func (r Request) follower(key, proxyUser string) Draft {
	d := Draft{
		Service: r.Service, Type: key, Priority: r.Priority, Primary: r.Primary, Secondary: r.Secondary,
		Args: r.UserArgs(), DataFiles: r.UserFiles(),
	}
	d.Args[ownerKey], d.Args[typeKey] = r.Requester(proxyUser), r.UserType()
	return d
}

// SuccessorType is the type of the request's successors. It outlasts a reset, so that a split
// which was cut short is completed; after a final state, a resubmit splits anew.
func (r Request) SuccessorType() string {
	ends := 0
	for _, change := range r.History[:max(len(r.History)-1, 0)] {
		if change.State.Final() {
			ends++
		}
	}
	return fmt.Sprintf("split:%s:%d", r.UID, ends)
}

// Successor gives a successor that is the same as r in all that a user can set.
func (r Request) Successor(proxyUser string) (Draft, error) {
	depth, _ := strconv.Atoi(r.Args[depthKey])
	if depth >= maxDepth {
		return Draft{}, fmt.Errorf("the request comes from %d splits in a row, which is the limit", depth)
	}
	d := r.follower(r.SuccessorType(), proxyUser)
	d.Args[depthKey] = strconv.Itoa(depth + 1)
	return d, nil
}

// Repeat gives the next run of a repeating request, if it has one. Runs that were missed become one, due at once.
func (r Request) Repeat(proxyUser string, now time.Time) (Draft, bool) {
	if r.Interval <= 0 || r.Args[RepeatedKey] != "" {
		return Draft{}, false
	}
	due, interval := r.Due(), time.Duration(r.Interval)*time.Second
	if due.IsZero() {
		due = r.Created
	}
	if !r.End.IsZero() && r.End.Before(now) {
		now = r.End
	}
	due = due.Add(max(1, now.Sub(due)/interval) * interval).In(r.Created.Location())
	d := r.follower("repeat:"+r.UID, proxyUser)
	d.Start, d.End, d.Interval, d.Args[dueKey] = due, r.End, r.Interval, due.Format(time.RFC3339)
	return d, r.End.IsZero() || !due.After(r.End)
}

// Repair gives a request that does r's work again, after the given claim took back its result.
func (r Request) Repair(proxyUser, claimID string) Draft {
	return r.follower(repairType+claimID, proxyUser)
}

// IsRepair reports whether r comes from Repair. Such a request must run, even beside its equal.
func (r Request) IsRepair() bool { return strings.HasPrefix(r.Type, repairType) }

// CreateOnce makes those of drafts, which share one type, that do not exist yet. It is safe to repeat.
func (s Store) CreateOnce(ctx context.Context, drafts []Draft) error {
	existing, err := s.List(ctx, Query{Types: []string{drafts[0].Type}})
	if err != nil {
		return err
	}
	made := map[string]bool{}
	for _, r := range existing {
		made[r.Args[partKey]] = true
	}
	var missing []Draft
	for i, d := range drafts {
		if d.Args[partKey] = strconv.Itoa(i + 1); !made[d.Args[partKey]] {
			missing = append(missing, d)
		}
	}
	_, err = s.Create(ctx, missing...)
	return err
}
