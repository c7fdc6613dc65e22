package mask

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestString(t *testing.T) {
	for text, want := range map[string]string{
		"export -u=dcproxy -p=hunter2 -g=dba":       "export -u=dcproxy -p=*** -g=dba",
		`-p="two words" -g=dba`:                     `-p="***" -g=dba`,
		`run '-p=two words' next`:                   `run '-p=***' next`,
		`run "-p=two words" next`:                   `run "-p=***" next`,
		`msg="ran -p=\"two words\" next" a=1`:       `msg="ran -p=\"***\" next" a=1`,
		`msg="ran -p=hunter2" a=1`:                  `msg="ran -p=***" a=1`,
		"--password hunter2 --verbose":              "--password *** --verbose",
		"TCDISPATCH_TC_PASSWORD=hunter2":            "TCDISPATCH_TC_PASSWORD=***",
		`Get "http://fsc/?ticket=AB%2F": refused`:   `Get "http://fsc/?ticket=*** refused`,
		`{"user":"a","password":"x\"y","group":""}`: `{"user":"a","password":"***","group":""}`,
		"Authorization: Bearer abc.def":             "Authorization: ***",
		"Cookie: JSESSIONID=1; other=2":             "Cookie: ***",
		"nats://module:s3cr@t@host:2001/":           "nats://module:***@host:2001/",
	} {
		assert.Equal(t, want, String(text))
	}
	for _, text := range []string{
		"-pf=/etc/tc.pwf --step=3 --top-p=0.9", "Service.Tc.PasswordFile=/etc/tc.pw", "the password was refused", "mkdir -p dir",
		"alice@example.com http://host:7001/tc", "a ticket has expired", "password= blank",
	} {
		assert.Equal(t, text, String(text))
	}
}

func TestAdd(t *testing.T) {
	Add("dba")
	Add(`ca"nary`)
	Add(`ca"nary-and-more`)
	assert.Equal(t, `dba *** *** "***"`, String(`dba ca"nary ca"nary-and-more "ca\"nary"`))
}

func TestLine(t *testing.T) {
	assert.Equal(t, "零件\t"+`a\r\nb\x1b[2J\xff\u202e\u0085`, Line("零件\ta\r\nb\x1b[2J\xff\u202e\u0085"))
}

func FuzzLine(f *testing.F) {
	f.Add("run", "next")
	f.Add(`a="b`, "\xff\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "Zq7fuzzedZq7"
		if strings.Contains(before+after, secret) {
			t.Skip()
		}
		line := Line(before + "\n -p=" + secret + " " + after)
		if strings.Contains(line, secret) || strings.ContainsAny(line, "\r\n\x1b\x00") || !utf8.ValidString(line) {
			t.Errorf("%q", line)
		}
	})
}

func BenchmarkString(b *testing.B) {
	for b.Loop() {
		String(`time=2027-01-05T09:30:02.118Z level=INFO msg="state changed" task=U1a2b3c4d service=SIEMENS/tozipfile state=COMPLETE`)
	}
}
