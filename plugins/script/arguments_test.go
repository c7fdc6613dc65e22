package script

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/plugins"
)

func taskWith(options map[string]string) *plugins.Task {
	return &plugins.Task{Dir: filepath.FromSlash("/t"), Input: filepath.FromSlash("/t/in/a.b.prt"), ResultDir: filepath.FromSlash("/t/result"), Options: options}
}

func client(flag, key, value string) Option {
	return Option{Name: "clientoption", String: flag, Key: key, Value: value}
}

func TestArguments(t *testing.T) {
	task := taskWith(map[string]string{"mode": "slow", "blank": "", "fixed": "forged"})
	for want, options := range map[string][]Option{
		"/t/in/a.b.prt|-o|/t/result|-f=/t/result/a.b.jt": {{Name: "inputpath"}, {Name: "outputdir", String: "-o"}, {Name: "outputpath", String: "-f="}},
		"-mode=slow|-m|slow|slow":                        {client("-mode=", "mode", "fast"), client("-m", "mode", ""), client("", "mode", "")},
		"-a=fast|-b=fast":                                {client("-a=", "absent", "fast"), client("-b=", "blank", "fast")},
		"-x=1|-v|-e=|word":                               {{Name: "fixed", Key: "fixed", String: "-x=", Value: "1"}, {String: "-v"}, {String: "-e="}, {}, {Value: "word"}},
		"last":                                           {client("-a=", "absent", ""), client("-b", "absent", ""), {Value: "last"}},
		"||last":                                         {client("", "absent", ""), client("", "blank", ""), {Value: "last"}},
		"first":                                          {{Value: "first"}, client("", "absent", ""), client("-a", "absent", "")},
		"-own|../default":                                {client("", "absent", "-own"), client("", "absent", "../default")},
	} {
		args, err := (&Command{Program: "p", Options: options}).arguments(task, ".jt")
		require.NoError(t, err)
		assert.Equal(t, filepath.FromSlash(strings.ReplaceAll(want, "../", "..\x00")), strings.ReplaceAll(strings.Join(args[1:], "|"), "../", "..\x00"))
	}
}

func TestLauncher(t *testing.T) {
	assert.Equal(t, []string{"perl", "a.pl"}, (&Command{Interpreter: "perl", Program: "a.pl"}).launcher())
	assert.Equal(t, []string{"a.BAT"}, (&Command{Interpreter: `C:\Windows\CMD.EXE`, Program: "a.BAT"}).launcher())
	assert.Equal(t, []string{"powershell.exe", "-File", "a.ps1"}, (&Command{Interpreter: "powershell.exe", Program: "a.ps1"}).launcher())
}

func TestRequestValues(t *testing.T) {
	const dash, outside = "starts with a dash", "outside the task's folder"
	for _, c := range []struct{ flag, value, refusal string }{
		{"", "-rf", dash}, {"-name", "--output=x", dash}, {"", "-1", dash}, {"-offset", "-1.5", ""}, {"-name=", "-rf", ""},
		{"", "../x", outside}, {"-f=", `a\..\..\x`, outside}, {"", "..", outside}, {"", "in=../x", outside}, {"", "/t/../etc", outside},
		{"-f=", "/etc/hosts", outside}, {"", "/t2/x", outside}, {"", `\\server\share`, outside}, {"", `C:\boot.ini`, outside},
		{"", "@/etc/hosts", outside}, {"", "FILE:///etc/hosts", outside}, {"", "a\x00b", "NUL"},
		{"", "/t/in/a.prt", ""}, {"", "000123/A;1-wait...", ""}, {"", "1..5", ""}, {"", `零件 "a" $(id) & b`, ""},
	} {
		_, err := (&Command{Options: []Option{client(c.flag, "k", "")}}).arguments(taskWith(map[string]string{"k": c.value}), "")
		if c.refusal == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, `the option "k" is refused`, c.value)
			assert.ErrorContains(t, err, c.refusal)
		}
	}
	_, err := (&Command{Options: []Option{client("-p", "k", "")}}).arguments(taskWith(map[string]string{"k": "-canary"}), "")
	assert.NotContains(t, err.Error(), "canary")
}

func TestDisplay(t *testing.T) {
	assert.Equal(t, `run '' 'it'\''s' -p=*** -password *** 'a\nb'`, display([]string{"run", "", "it's", "-p=a b", "-password", "c d", "a\nb"}))
}

func FuzzRequestValue(f *testing.F) {
	f.Add("a/b")
	f.Add("/t/./../x")
	f.Fuzz(func(t *testing.T, value string) {
		task := taskWith(map[string]string{"k": value})
		args, err := (&Command{Options: []Option{client("", "k", ""), {Value: "last"}}}).arguments(task, "")
		if err != nil {
			return
		}
		require.Equal(t, []string{"", value, "last"}, args)
		require.False(t, strings.HasPrefix(value, "-"))
		if !filepath.IsAbs(value) {
			value = filepath.Join(task.Dir, value)
		}
		require.True(t, inside(task.Dir, value), value)
	})
}
