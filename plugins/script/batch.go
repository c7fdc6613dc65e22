package script

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	// batchSyntax cannot be made safe by quoting: a script strips the quotes with %~1, and cmd.exe reads the text again.
	batchSyntax = `"%!^&|<>`
	// batchBreaks part arguments, or end a block, unless they are quoted.
	batchBreaks  = " \t,;=()"
	maxBatchLine = 8191
)

// isBatch allows for the trailing dots and spaces that Windows ignores in a name.
func isBatch(program string) bool {
	ext := strings.ToLower(path.Ext(strings.TrimRight(program, ". ")))
	return ext == ".bat" || ext == ".cmd"
}

// batchLine gives the raw command line by which shell, a cmd.exe, runs args. Go's own quoting
// is for programs that use CommandLineToArgvW, and is an injection here.
//
// An argument for which literal is true is the administrator's text, and may hold what cmd.exe expands.
func batchLine(shell string, args []string, literal func(arg string) bool) (string, error) {
	words := make([]string, len(args))
	for i, arg := range args {
		bad := strings.IndexFunc(arg, func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(batchSyntax, r) })
		if i > 0 && bad >= 0 && !literal(arg) {
			return "", fmt.Errorf("the argument %.200q is refused: a batch file cannot safely be given %q, or any of %s",
				hideSecrets(args)[i], []rune(arg[bad:])[0], batchSyntax)
		}
		words[i] = batchWord(arg, i == 0)
	}
	line := `"` + shell + `" /d /e:ON /v:OFF /s /c "` + strings.Join(words, " ") + `"`
	if n := len(utf16.Encode([]rune(line))); n > maxBatchLine {
		return "", fmt.Errorf("the command line has %d characters, and cmd.exe takes %d at most", n, maxBatchLine)
	}
	return line, nil
}

func batchWord(arg string, always bool) string {
	needsQuotes := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(batchBreaks+"^&|<>", r) }
	// Scripts written for Dispatcher get -mode=fast bare, and so read it as two parameters or pass it on in %*.
	if !always && arg != "" && !strings.ContainsFunc(strings.Replace(arg, "=", "", flagEquals(arg)), needsQuotes) {
		return arg
	}
	// A program that gets the word from the script would read \" as a quote inside it.
	return `"` + arg + arg[len(strings.TrimRight(arg, `\`)):] + `"`
}

// flagEquals gives the number of equals signs that belong to an argument's flag.
func flagEquals(arg string) int {
	if strings.HasPrefix(arg, "-") {
		return 1
	}
	return 0
}
