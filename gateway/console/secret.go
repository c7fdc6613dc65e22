package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

const (
	secretFile   = "console.secret"
	secretFormat = "1:"
)

// purpose keeps a token that was made for one use from passing for another.
type purpose struct {
	name  string
	lasts time.Duration
}

var (
	forLink    = purpose{"link", time.Hour}
	forSession = purpose{"session", 12 * time.Hour}
	forAPI     = purpose{"api", 365 * 24 * time.Hour}
)

// secret signs every login. Whoever can read its file may log in, and deleting the file ends all logins.
type secret string

// Link gives an address that logs in to the root's console at url. It works for an hour.
func Link(root, url string) (string, error) {
	s, err := readSecret(root)
	return url + "/login?token=" + s.issue(forLink, time.Now()), err
}

// Token gives a bearer token for the API of the root's consoles. It works for a year.
func Token(root string) (string, error) {
	s, err := readSecret(root)
	return s.issue(forAPI, time.Now()), err
}

func readSecret(root string) (secret, error) {
	path := confFile(root, secretFile)
	text, err := readOrCreate(path, func() ([]byte, error) { return []byte(secretFormat + rand.Text() + rand.Text() + "\n"), nil })
	if err != nil {
		return "", fmt.Errorf("the console's login needs its secret, which only the client's own user can read: %w", err)
	}
	key, ok := strings.CutPrefix(strings.TrimSpace(string(text)), secretFormat)
	if !ok || len(key) < 32 {
		return "", fmt.Errorf("%s is damaged, or from a later release: delete it to get a new one", path)
	}
	return secret(key), nil
}

func (s secret) sign(parts ...string) string {
	mac := hmac.New(sha256.New, []byte(s))
	mac.Write([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func (s secret) issue(p purpose, now time.Time) string {
	expiry := strconv.FormatInt(now.Add(p.lasts).Unix(), 10)
	return expiry + "-" + s.sign(p.name, expiry)
}

func (s secret) accepts(p purpose, token string) bool {
	expiry, signature, _ := strings.Cut(token, "-")
	until, err := strconv.ParseInt(expiry, 10, 64)
	return err == nil && time.Now().Unix() < until && same(signature, s.sign(p.name, expiry))
}

func same(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }

func confFile(root, name string) string {
	return filepath.Join(root, filepath.Dir(config.ClientFile), name)
}

// readOrCreate gives a file that only its owner can read. Of several processes that find it missing, one makes it, whole.
func readOrCreate(path string, content func() ([]byte, error)) ([]byte, error) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), ".console.lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	if text, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if text, err = content(); err != nil {
		return nil, err
	}
	return text, trust.WriteSecret(path, text)
}
