// Package mask hides passwords, tickets and tokens in text that is bound for a log, a page or a request.
package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// Hidden stands in for a secret.
const Hidden = "***"

// shortest keeps a trivial secret from blotting out ordinary text.
const shortest = 4

const (
	secretWord = `(?:password|passwd|pwd|passphrase|secret|token|ticket|api[_-]?key|sessionid)`
	// A value is quoted, perhaps inside another quoted string, or runs to the next space.
	quoted = `"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|\\"[^"\n]*"?`
)

// Each pattern has one group, which is the secret.
var patterns = []*regexp.Regexp{
	// A command line's argument that is quoted as a whole.
	regexp.MustCompile(`(?i)'(?:-p|[\w.-]*` + secretWord + `)=([^'\n]+)`),
	regexp.MustCompile(`(?i)(?:^|[\s\[,])"(?:-p|[\w.-]*` + secretWord + `)=((?:[^"\\\n]|\\.)+)`),
	regexp.MustCompile(`(?i)(?:(?:^|[^\w-])-p|` + secretWord + `)=(` + quoted + `|[^\s"']\S*)`),
	regexp.MustCompile(`(?i)(?:^|[\s"'])--?` + secretWord + `["']?[ \t]+(` + quoted + `|[^\s-]\S*)`),
	regexp.MustCompile(`(?i)` + secretWord + `\\?"\s*:\s*(` + quoted + `)`),
	regexp.MustCompile(`(?i)(?:authorization|cookie|xsrf-token): *([^\r\n]+)`),
	regexp.MustCompile(`://[^\s/:@]+:([^\s/]+)@`),
}

// hints are cheap to look for, and every match of a pattern holds one.
var hints = []string{"-p=", "passw", "pwd", "passphrase", "secret", "token", "ticket", "key", "sessionid", "authorization:", "cookie:", "@"}

var secretKey = regexp.MustCompile(`(?i)(?:^-p|` + secretWord + `)=?$`)

var known struct {
	sync.Mutex
	values   []string
	replacer atomic.Pointer[strings.Replacer]
}

// Add has a value hidden wherever it appears, for the life of the process. It ignores one of under four bytes.
func Add(secret string) {
	known.Lock()
	defer known.Unlock()
	if len(secret) < shortest || slices.Contains(known.values, secret) {
		return
	}
	escaped := strconv.Quote(secret)
	known.values = append(known.values, secret, escaped[1:len(escaped)-1])
	// The longest goes first, in case one secret starts with another.
	slices.SortFunc(known.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range known.values {
		pairs = append(pairs, value, Hidden)
	}
	known.replacer.Store(strings.NewReplacer(pairs...))
}

// SecretKey reports whether a setting, argument or flag of this name holds a secret.
func SecretKey(name string) bool { return secretKey.MatchString(name) }

// Known hides only the values given to [Add].
func Known(text string) string {
	if r := known.replacer.Load(); r != nil {
		return r.Replace(text)
	}
	return text
}

// String is [Known], and also hides whatever follows -p=, password=, ticket= and their like.
func String(text string) string {
	text = Known(text)
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return text
	}
	for _, pattern := range patterns {
		var out strings.Builder
		end := 0
		for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
			out.WriteString(text[end:m[2]])
			out.WriteString(hide(text[m[2]:m[3]]))
			end = m[3]
		}
		text = out.String() + text[end:]
	}
	return text
}

// hide keeps the quotes at a value's ends, so that the text around it still parses.
func hide(value string) string {
	inner := strings.TrimLeft(value, `\"'`)
	before := value[:len(value)-len(inner)]
	return before + Hidden + inner[len(strings.TrimRight(inner, `\"'`)):]
}

// Line is [String] for text that must stay one harmless line: it also escapes line breaks,
// a terminal's control codes and bytes that are not UTF-8.
func Line(text string) string {
	text = String(text)
	if !strings.ContainsFunc(text, unprintable) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unprintable(r) {
			escaped := strconv.Quote(text[:size])
			out.WriteString(escaped[1 : len(escaped)-1])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func unprintable(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\t' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}
