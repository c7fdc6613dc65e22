package script

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func never(string) bool { return false }

func TestBatchLine(t *testing.T) {
	line, err := batchLine(`C:\cmd.exe`, []string{`C:\My Tools\a.bat`, "plain", "", `D:\a b\`, "part(1).prt", "a=b", "-mode=fast", "-n=a;b", "%TC_ROOT%"},
		func(arg string) bool { return arg == "%TC_ROOT%" })
	require.NoError(t, err)
	assert.Equal(t, `"C:\cmd.exe" /d /e:ON /v:OFF /s /c ""C:\My Tools\a.bat" plain "" "D:\a b\\" "part(1).prt" "a=b" -mode=fast "-n=a;b" %TC_ROOT%"`, line)
}

func TestBatchRefusals(t *testing.T) {
	for _, bad := range "\"%!^&|<>\r\n\x1a" {
		_, err := batchLine("cmd", []string{"a.bat", "name" + string(bad)}, never)
		assert.ErrorContains(t, err, `the argument "name`)
	}
	_, err := batchLine("cmd", []string{"a.bat", "-p=canary&"}, never)
	assert.NotContains(t, err.Error(), "canary")
	_, err = batchLine("cmd", []string{"a.bat", strings.Repeat("a", 8191)}, never)
	assert.ErrorContains(t, err, "8191 at most")
}

func TestIsBatch(t *testing.T) {
	for name, want := range map[string]bool{"a.bat": true, `C:\a.CmD`: true, "a.bat. .": true, "a.bat.exe": false, "bat": false} {
		assert.Equal(t, want, isBatch(name), name)
	}
}

func FuzzBatchLine(f *testing.F) {
	f.Add(`a b\`)
	f.Add("-a=(b)")
	f.Fuzz(func(t *testing.T, arg string) {
		line, err := batchLine("cmd", []string{"a.bat", arg}, never)
		if err != nil {
			return
		}
		word := strings.TrimSuffix(strings.TrimPrefix(line, `"cmd" /d /e:ON /v:OFF /s /c ""a.bat" `), `"`)
		if strings.HasPrefix(word, `"`) {
			require.True(t, strings.HasSuffix(word[1:], `"`))
			word = word[1 : len(word)-1]
		} else {
			require.False(t, strings.ContainsAny(word, " \t,;()"), word)
		}
		require.False(t, strings.ContainsAny(word, "\"%!^&|<>\r\n\x00"), word)
		require.Equal(t, strings.TrimRight(arg, `\`), strings.TrimRight(word, `\`))
	})
}
