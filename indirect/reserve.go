package indirect

import (
	"context"
	"fmt"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// reservation is published by Siemens. The shapes of its operations are unconfirmed.
const reservation = "Core-2006-03-Reservation/"

var holderPolicy = soa.NewPolicy(soa.Type{Name: "WorkspaceObject", Properties: []string{"object_name"}, Display: []string{"checked_out_user"}})

// CheckOut checks the request's sources out to the client's user, for a Prepare whose Finish calls [CheckIn].
// It is safe to repeat. If another user holds one it takes none, and gives [plugins.Later].
// All requests share that user, so it does not keep them from each other.
func CheckOut(ctx context.Context, step *plugins.Step) error {
	h, err := readHolders(ctx, step)
	if err != nil {
		return err
	}
	if len(h.theirs) > 0 {
		return plugins.Later(10*time.Second, fmt.Sprintf("the source %q is %v by %q",
			h.theirs[0].String("object_name"), datasets.ErrCheckedOut, h.theirs[0].Display("checked_out_user")))
	}
	return reserve(ctx, step, "checkout", reservationBody{h.free, "tcdispatch " + step.Request.TaskID, new("")})
}

// CheckIn checks in those of the request's sources that the client's user holds. It is safe to repeat.
func CheckIn(ctx context.Context, step *plugins.Step) error {
	h, err := readHolders(ctx, step)
	if err != nil {
		return err
	}
	return reserve(ctx, step, "checkin", reservationBody{Objects: h.ours})
}

// reservationBody is checkout's. checkin has only the objects.
type reservationBody struct {
	Objects  []soa.Ref `json:"objects"`
	Comment  string    `json:"comment,omitempty"`
	ChangeID *string   `json:"changeId,omitzero"`
}

func reserve(ctx context.Context, step *plugins.Step, operation string, body reservationBody) error {
	if len(body.Objects) == 0 {
		return nil
	}
	data, err := step.TC.Raw.Call(ctx, reservation+operation, soa.NoProperties, body, nil)
	if err == nil {
		err = data.Err()
	}
	if err != nil {
		return fmt.Errorf("%s of the sources: %w", operation, err)
	}
	return nil
}

type holders struct {
	free, ours []soa.Ref
	theirs     []soa.Object
}

func readHolders(ctx context.Context, step *plugins.Step) (h holders, err error) {
	session, err := step.TC.Session.Info(ctx, soa.NoProperties)
	if err != nil {
		return h, err
	}
	var uids []string
	for _, s := range step.Sources {
		uids = append(uids, s.UID)
	}
	data, err := step.TC.Data.Load(ctx, holderPolicy, uids...)
	if err != nil {
		return h, err
	}
	for _, uid := range uids {
		o, found := data.Objects[uid]
		delete(data.Objects, uid) // a request may name one source twice
		switch holder := o.String("checked_out_user"); {
		case !found:
		case holder == "":
			h.free = append(h.free, o.Ref)
		case holder == session.User.UID:
			h.ours = append(h.ours, o.Ref)
		default:
			h.theirs = append(h.theirs, o)
		}
	}
	return h, nil
}
