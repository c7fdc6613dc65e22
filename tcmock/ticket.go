package tcmock

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// ticket allows one file to move in one direction. Its format is the mock's own, but like a real one it is
// URL-encoded text with "+", "%5c" and "%2f" in it, and ends with the file's name.
type ticket struct {
	direction string // Upload or Download
	file      string // uid; an upload's is reserved until its commit
	user      string
	volume    string
	dataset   string // what an upload is for; blank for a regular file
	text      bool   // a regular file's isText, which its commit does not repeat
	name      string
	expires   time.Time
}

const ticketFolder = "volume%5cfiles%2f"

func (s site) sign(text string) string {
	mac := hmac.New(sha256.New, []byte(s.Key))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func (c *call) issue(t ticket) string {
	expires := time.Unix(0, c.db.now).Add(cmp.Or(time.Duration(c.switches.TicketLifetime), time.Hour))
	fields := []string{t.direction, t.file, c.by.user.Name, c.by.volume, t.dataset, formatBool(t.text), strconv.FormatInt(expires.UnixMilli(), 10), t.name}
	for i, field := range fields {
		fields[i] = strings.ReplaceAll(url.QueryEscape(field), "+", "%20")
	}
	fields[len(fields)-1] = ticketFolder + fields[len(fields)-1]
	text := strings.Join(fields, "+")
	return c.db.site.sign(text) + "+" + text
}

// parseTicket takes only the exact text that was issued. Its errors never quote it.
func (s site) parseTicket(text, direction string) (ticket, error) {
	signature, signed, _ := strings.Cut(text, "+")
	fields := strings.Split(strings.Replace(signed, ticketFolder, "", 1), "+")
	if len(fields) != 8 || !hmac.Equal([]byte(signature), []byte(s.sign(signed))) {
		return ticket{}, errors.New("the ticket is not one that this site issued")
	}
	for i, field := range fields {
		fields[i], _ = url.PathUnescape(field) // signed, so well formed
	}
	if fields[0] != direction {
		return ticket{}, errors.New("the ticket is for " + fields[0] + ", not for " + direction)
	}
	expires, _ := strconv.ParseInt(fields[6], 10, 64)
	return ticket{direction, fields[1], fields[2], fields[3], fields[4], fields[5] == "1", fields[7], time.UnixMilli(expires)}, nil
}

// queryTicket returns the ticket of a URL, which some callers paste raw and some encode again.
func queryTicket(u *url.URL) string {
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		raw, ok := strings.CutPrefix(pair, "ticket=")
		if !ok {
			continue
		}
		// Some HTTP libraries, such as Python's, put a URL's escapes in upper case.
		if raw = strings.Replace(raw, "volume%5Cfiles%2F", ticketFolder, 1); strings.Contains(raw, ticketFolder) {
			return raw
		}
		decoded, _ := url.PathUnescape(raw) // a failure shows as a bad ticket
		return decoded
	}
	return ""
}
