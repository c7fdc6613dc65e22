package soa

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// account lets one session log in at a time, and remembers a refused password, so that it is tried once and never
// locks the user out. With a file it does so for all the processes that name that file.
type account struct {
	file string
	mu   sync.Mutex
	// unsaved is the refusal, if there is no file or it could not be written.
	unsaved refusedLogin
}

// refusedLogin is what an account remembers.
type refusedLogin struct {
	// Password is a digest. It is short, but would still sift a list of guesses, so only its owner may read the file.
	Password string `json:"password"`
	// Blocked says that a call with no password did not get through either, so the password may be right.
	Blocked bool  `json:"blocked,omitempty"`
	Error   Error `json:"error"`
}

func digest(password string) string {
	sum := sha256.Sum256([]byte(password))
	return hex.EncodeToString(sum[:3])
}

// lock waits for the turn to log in. A process that is frozen in its turn, or a folder that we may not write
// in, must not stop all logins, so the turn comes after the limit in any case.
func (a *account) lock(ctx context.Context, limit time.Duration) (unlock func()) {
	a.mu.Lock()
	if a.file == "" {
		return a.mu.Unlock
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	turn := flock.New(a.file+".lock", flock.SetPermissions(0o644))
	if held, _ := turn.TryLockContext(ctx, 10*time.Millisecond); !held {
		return a.mu.Unlock
	}
	return func() {
		// Two may now get a turn at once, but both find the refusal, if there was one.
		_ = turn.Unlock()
		_ = os.Remove(turn.Path())
		a.mu.Unlock()
	}
}

func (a *account) recall() refusedLogin {
	refused := a.unsaved
	if text, err := os.ReadFile(a.file); err == nil && refused.Password == "" {
		_ = json.Unmarshal(text, &refused) // a damaged file remembers nothing
	}
	return refused
}

// remember returns the refusal's error, to which it has added how to have the password tried again.
func (a *account) remember(refused refusedLogin) *Error {
	a.forget()
	saved := refused
	saved.Error.Message += ". That password is not tried again until it changes or " + a.file + " is deleted"
	text, _ := json.Marshal(saved) // plain data
	if a.file != "" && os.WriteFile(a.file, text, 0o600) == nil {
		return &saved.Error
	}
	refused.Error.Message += ". That password is not tried again until it changes or this program restarts"
	a.unsaved = refused
	return &refused.Error
}

func (a *account) forget() {
	a.unsaved = refusedLogin{}
	_ = os.Remove(a.file) // there may be none
}
